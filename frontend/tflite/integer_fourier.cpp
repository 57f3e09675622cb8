// Pairs of samples are taken as complex numbers, which halves the length. The last axis holds the two parts, in twice
// the bits of the data. Every stage first divides by its radix, so that its sums fit.
#include "frontend/tflite/integer_fourier.h"

#include <cmath>
#include <numbers>

#include "frontend/ops/tables.h"
#include "frontend/tflite/fixed_point.h"

namespace ingot::frontend::tflite {
namespace {

using std::numbers::pi;

Array flipped(const Array& z) { return z.flip(z.rank() - 1); }
Array conjugate(const Array& z) { return z * table_like(z, {2}, {1, -1}); }
/// z times -i.
Array turned(const Array& z) { return conjugate(flipped(z)); }

class Transform {
 public:
  Transform(DType dtype, bool inverse) : narrow_(dtype), bits_(bit_width(dtype) - 1), sign_(inverse ? 1 : -1) {
    require(dtype == DType::I16 || dtype == DType::I32, "it takes f32, i16 or i32, not ", dtype);
  }

  Array wide(const Array& z) const { return z.cast(narrow_ == DType::I16 ? DType::I32 : DType::I64); }
  Array wrapped(const Array& z) const { return wide(z.cast(narrow_)); }
  Array divided(const Array& z, int64_t divisor) const {
    return times(z, std::floor(highest() / static_cast<double>(divisor)));
  }

  /// Of [signals, n, 2], narrow before and after.
  Array complex(const Array& z) const {
    Ints radices;
    int64_t rest = z.size(1).constant();
    for (const int64_t radix : {4, 2, 3, 5}) {
      for (; rest > 0 && rest % radix == 0; rest /= radix) radices.insert(radices.begin(), radix);
    }
    require(rest == 1 && !radices.empty(),
            "an integer transform's length must be at least 4, and have no prime factor above 5");
    Array parts = z.unsqueeze(2);
    for (const int64_t radix : radices) parts = stage(parts, radix);
    return parts.pick(1, 0);
  }

  /// For k from 1 to n / 2: the sum of bin k and the conjugate of bin n - k, and their difference turned by bin k's
  /// angle.
  std::pair<Array, Array> untangle(const Array& z, int64_t n) const {
    const Array low = divided(wide(z.slice(1, 1, n / 2)), 2);
    const Array high = divided(wrapped(conjugate(wide(z.slice(1, n - 1, n / 2, -1)))), 2);
    std::vector<std::optional<double>> angles;
    for (int64_t k = 1; k <= n / 2; ++k)
      angles.emplace_back(sign_ * pi * (static_cast<double>(k) / static_cast<double>(n) + 0.5));
    return {wrapped(low + high), rotated(wrapped(low - high), {n / 2}, angles)};
  }

  /// Bins 1 to n - 1. In the middle, the upper half's counts.
  Array between(const Array& low, const Array& high, int64_t n) const {
    return concat({low.slice(1, 0, (n - 1) / 2).cast(narrow_), high.flip(1).cast(narrow_)}, 1);
  }

 private:
  double highest() const { return std::ldexp(1, bits_) - 1; }
  double code(double number) const { return std::floor(0.5 + highest() * number); }
  Array rounded(const Array& product) const { return (product + std::ldexp(0.5, bits_)) >> bits_; }
  Array times(const Array& z, double factor) const { return rounded(z * factor); }

  /// An element without an angle stays exactly as it is.
  Array rotated(const Array& z, Ints shape, const std::vector<std::optional<double>>& angles) const {
    std::vector<double> cosines, sines;
    for (const std::optional<double>& angle : angles) {
      cosines.push_back(angle ? code(std::cos(*angle)) : highest() + 1);
      sines.push_back(angle ? code(std::sin(*angle)) : 0);
    }
    shape.push_back(1);
    return wrapped(rounded(z * table_like(z, shape, cosines) - turned(z) * table_like(z, shape, sines)));
  }

  /// From the transforms of every s-th number, [signals, s, m, 2], to those of every (s / radix)-th.
  Array stage(const Array& parts, int64_t radix) const {
    const int64_t classes = parts.size(1).constant() / radix, m = parts.size(2).constant(), n = classes * radix * m;
    const auto angle = [&](int64_t k) {
      return sign_ * 2 * pi * static_cast<double>(k * classes) / static_cast<double>(n);
    };
    std::vector<std::optional<double>> angles(m);
    for (int64_t k = m; k < radix * m; ++k) angles.emplace_back(angle(k / m * (k % m)));
    const Array grouped = parts.reshape({parts.size(0), radix, classes, m, 2});
    const Array all = rotated(divided(wide(grouped), radix), {radix, 1, m}, angles);
    Arrays terms;
    for (int64_t k = 0; k < radix; ++k) terms.push_back(all.pick(1, k));
    Arrays results = radix % 2 == 0 ? even_butterfly(terms) : odd_butterfly(terms, angle(m), angle(2 * m));
    for (Array& result : results) result = result.cast(narrow_);
    return concat(results, 2);
  }

  Arrays even_butterfly(const Arrays& t) const {
    if (t.size() == 2) return {t[0] + t[1], t[0] - t[1]};
    const Array cross = turned(t[1]) - turned(t[3]), plus = t[0] - t[2] + cross, minus = t[0] - t[2] - cross;
    return {t[0] + t[2] + t[1] + t[3], sign_ < 0 ? plus : minus, t[0] + t[2] - t[1] - t[3], sign_ < 0 ? minus : plus};
  }

  Arrays odd_butterfly(const Arrays& t, double once, double twice) const {
    const auto cosine = [&](const Array& z, double angle) { return times(z, code(std::cos(angle))); };
    const auto sine = [&](const Array& z, double angle) { return times(z, code(std::sin(angle))); };
    const Array outer_sum = t[1] + t.back(), outer_difference = t[1] - t.back();
    if (t.size() == 3) {
      const Array base = t[0] - (outer_sum >> 1), cross = turned(sine(outer_difference, once));
      return {t[0] + outer_sum, base - cross, base + cross};
    }
    const Array inner_sum = t[2] + t[3], inner_difference = t[2] - t[3];
    const Array first = t[0] + cosine(outer_sum, once) + cosine(inner_sum, twice);
    const Array second = t[0] + cosine(outer_sum, twice) + cosine(inner_sum, once);
    const Array first_cross = turned(sine(outer_difference, once) + sine(inner_difference, twice));
    const Array second_cross = turned(sine(inner_difference, once) - sine(outer_difference, twice));
    return {t[0] + outer_sum + inner_sum, first - first_cross, second + second_cross, second - second_cross,
            first + first_cross};
  }

  DType narrow_;
  int bits_;
  double sign_;
};

}  // namespace

Array integer_spectrum(const Array& x) {
  const Transform transform(x.dtype(), /*inverse=*/false);
  const int64_t n = x.size(1).constant() / 2;
  const Array z = transform.complex(x.reshape({x.size(0), n, 2}));
  const Array first = transform.divided(transform.wide(z.slice(1, 0, 1)), 2);
  const auto end = [&](double sign) {
    return ((first.slice(2, 0, 1) + first.slice(2, 1, 1) * sign) * table_like(first, {2}, {1, 0})).cast(x.dtype());
  };
  const auto [sum, cross] = transform.untangle(z, n);
  // In 32 bits, the sums wrap before they are halved.
  const auto half = [&](const Array& y) { return (x.dtype() == DType::I32 ? transform.wrapped(y) : y) >> 1; };
  return concat({end(1), transform.between(half(sum + cross), half(conjugate(sum - cross)), n), end(-1)}, 1);
}

Array integer_signal(const Array& spectrum) {
  const Transform transform(spectrum.dtype(), /*inverse=*/true);
  const int64_t n = spectrum.size(1).constant() - 1;
  const auto real = [&](int64_t bin) { return transform.wide(spectrum.slice(1, bin, 1).slice(2, 0, 1)); };
  const Array first = transform.divided(transform.wrapped(real(0) + conjugate(real(n))), 2).cast(spectrum.dtype());
  const auto [sum, cross] = transform.untangle(spectrum, n);
  const Array z = concat({first, transform.between(sum + cross, conjugate(sum - cross), n)}, 1);
  return transform.complex(z).reshape({spectrum.size(0), 2 * n});
}

}  // namespace ingot::frontend::tflite
