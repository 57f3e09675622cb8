// Within this file a signal is [parts, length, batch], where a real one has one part and a complex one has two.
#include "frontend/ops/fourier.h"

#include <algorithm>
#include <complex>
#include <numbers>

#include "frontend/ops/rearrange.h"
#include "frontend/ops/tables.h"
#include "ir/evaluate.h"
#include "ir/limits.h"

namespace ingot::frontend {
namespace {

using Complex = std::complex<double>;
using Factors = std::function<Complex(int64_t)>;

/// A stage costs as much as its radix. Past this, the two longer transforms of a convolution cost less.
constexpr int64_t kMaxRadix = 61;
constexpr int64_t kMaxLength = (int64_t{1} << 26) / kLimitDivisor;
/// A stage's matrices include its twiddle factors while they have at most this many elements.
constexpr int64_t kMaxMatrixElements = 1 << 14;
/// A run of this many elements fills the widest vector.
constexpr int64_t kLanes = 16;

/// exp(2 pi i * steps / period), exact on the axes.
Complex turn(int64_t steps, int64_t period) {
  steps = (steps % period + period) % period;
  const int64_t quarters = 4 * steps / period;
  Complex point =
      std::polar(1.0, std::numbers::pi / 2 * static_cast<double>(4 * steps % period) / static_cast<double>(period));
  for (int64_t k = 0; k < quarters; ++k) point = {-point.imag(), point.real()};
  return point;
}

/// Factors of the length, mostly 4, which gives the least work for its passes over the data.
Ints radices_of(int64_t length) {
  Ints radices;
  for (; length % 4 == 0; length /= 4) radices.push_back(4);
  for (int64_t factor = 2; length > 1; ++factor) {
    for (; length % factor == 0; length /= factor) radices.push_back(factor);
  }
  if (const auto two = std::ranges::find(radices, 2); two != radices.end() && two != radices.begin()) {
    radices.erase(two);
    radices.front() = 8;
  }
  return radices;
}

/// The next length whose radices are all small.
int64_t smooth_length(int64_t least) {
  for (int64_t length = least;; ++length) {
    int64_t rest = length;
    for (const int64_t factor : {2, 3, 5}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return length;
  }
}

Array resized(const Array& x, int axis, int64_t length) {
  const Shape none(x.rank());
  return x.size(axis) == length ? x : pad(x, none, replaced(none, axis, length - x.size(axis)));
}

/// The parts of a factor for each of `length` positions.
Array table_of(const Array& x, int64_t length, const Factors& factor) {
  std::vector<double> numbers(2 * length);
  for (int64_t k = 0; k < length; ++k) {
    const Complex number = factor(k);
    numbers[k] = number.real();
    numbers[length + k] = number.imag();
  }
  return table_like(x, {2, length, 1}, numbers);
}

/// Multiplies x, or its conjugate, by factors that `parts` lays out to broadcast against it.
Array multiplied(const Array& x, const Factors& factor, const std::function<Array(const Factors&)>& parts,
                 bool conjugate) {
  if (x.size(0) == 1) return x * parts(factor);
  const double sign = conjugate ? -1 : 1;
  const Array straight = x * parts([&](int64_t k) { return factor(k).real() * Complex(1, sign); });
  return straight + x.flip(0) * parts([&](int64_t k) { return factor(k).imag() * Complex(-sign, 1); });
}

/// With one factor for each position of a signal.
Array times(const Array& x, const Factors& factor, bool conjugate = false) {
  return multiplied(x, factor, [&](const Factors& each) { return table_of(x, x.size(1).constant(), each); }, conjugate);
}

/// Stockham's form needs no reordering. After radices whose product is `done`, the state is [parts, done, rest]: the
/// transforms of length `done` of `length / done` interleaved sequences, for every signal of the batch.
class Stockham {
 public:
  Stockham(const Array& x, int sign)
      : state_(x.reshape({x.size(0), 1, x.size(1) * x.size(2)})),
        batch_(x.size(2)),
        left_(x.size(1).constant()),
        sign_(sign) {}

  Array result() const { return state_; }

  void stage(int64_t radix) {
    left_ /= radix;
    const IndexExpr rest = left_ * batch_;
    // Vectors run along the rest while it is long enough, and then along the bins.
    const bool bins_inner = rest.range().hi < std::min(done_, kLanes);
    const bool twiddle_apart = bins_inner || 4 * done_ * radix * radix > kMaxMatrixElements;
    const Shape shape = bins_inner ? Shape{2, rest, radix, done_} : Shape{2, radix, done_, rest};
    const Shape i = axes_of(shape);
    const IndexExpr& high = i[bins_inner ? 2 : 1];
    const IndexExpr& bin = i[bins_inner ? 3 : 2];
    const IndexExpr& other = i[bins_inner ? 1 : 3];
    const Shape extents = {state_.size(0), radix};
    const Shape r = reduction_axes_of(extents);

    Array terms = state_.reshape({state_.size(0), done_, radix, rest});
    if (twiddle_apart && done_ > 1) terms = twiddled(terms, radix, bins_inner);
    const Array sums = contract(terms, matrices(radix, twiddle_apart ? 1 : done_), shape, extents,
                                {{r[0], bin, r[1], other}}, {{twiddle_apart ? 0 : bin, high, r[1], i[0], r[0]}});
    done_ *= radix;
    state_ = (bins_inner ? sums.transpose({0, 2, 3, 1}) : sums).reshape({2, done_, rest});
  }

 private:
  /// [bins, radix out, radix in, part out, part in].
  Array matrices(int64_t radix, int64_t bins) const {
    std::vector<double> numbers;
    for (int64_t bin = 0; bin < bins; ++bin) {
      for (int64_t entry = 0; entry < radix * radix; ++entry) {
        const Complex factor = turn(sign_ * (entry % radix) * (entry / radix * bins + bin), radix * bins);
        numbers.insert(numbers.end(), {factor.real(), -factor.imag(), factor.imag(), factor.real()});
      }
    }
    return table_like(state_, {bins, radix, radix, 2, 2}, numbers);
  }

  Array twiddled(const Array& terms, int64_t radix, bool bins_inner) const {
    const auto factor = [&](int64_t k) { return turn(sign_ * (k / done_) * (k % done_), radix * done_); };
    const auto parts = [&](const Factors& each) {
      const Array numbers = table_of(terms, radix * done_, each);
      return numbers.reshape(bins_inner ? Shape{2, radix, 1, done_} : Shape{2, radix, done_, 1});
    };
    const Ints order = bins_inner ? Ints{0, 2, 3, 1} : Ints{0, 2, 1, 3};
    const Array product = multiplied(terms.transpose(order), factor, parts, /*conjugate=*/false);
    return product.transpose(bins_inner ? Ints{0, 3, 1, 2} : order);
  }

  Array state_;
  IndexExpr batch_;
  int64_t left_;
  int sign_;
  int64_t done_ = 1;
};

Array transform(const Array& x, int sign);

/// The transform of a sequence, computed now, in double.
Tensor spectrum_of(int64_t length, const Factors& element) {
  Region scratch;
  Builder builder(scratch);
  const Array signal = table_of({builder, builder.scalar(DType::F64, 0)}, length, element);
  const std::optional<Tensor> spectrum = Constants().value_of(transform(signal, -1).value());
  if (!spectrum) fail("internal error: the transform of a constant is not constant");
  return *spectrum;
}

/// Bluestein's identity, 2jk = j^2 + k^2 - (k - j)^2, makes any transform a convolution, which may be padded.
Array transform_by_convolution(const Array& x, int sign) {
  const int64_t length = x.size(1).constant();
  const int64_t padded = smooth_length(2 * length - 1);
  const auto chirp = [&](int64_t k) { return turn(sign * k * k, 2 * length); };
  const Tensor filter = spectrum_of(padded, [&](int64_t k) {
    const int64_t distance = std::min(k, padded - k);
    return distance < length ? std::conj(chirp(distance)) / static_cast<double>(padded) : 0;
  });
  const Array spectrum = transform(resized(times(x, chirp), 1, padded), -1);
  const Array filtered =
      times(spectrum, [&](int64_t k) { return Complex(filter.as_double(k), filter.as_double(padded + k)); });
  return times(transform(filtered, 1).slice(1, 0, length), chirp);
}

/// Sums x[j] * exp(sign * 2 pi i * j * k / length).
Array transform(const Array& x, int sign) {
  const Ints radices = radices_of(x.size(1).constant());
  if (radices.empty()) return resized(x, 0, 2);
  if (std::ranges::max(radices) > kMaxRadix) return transform_by_convolution(x, sign);
  Stockham stages(x, sign);
  for (const int64_t radix : radices) stages.stage(radix);
  return stages.result();
}

/// `bins` positions of a periodic spectrum, from 0 on in steps of 1 or -1.
Array cyclic(const Array& x, int64_t bins, int64_t step) {
  const Shape shape = replaced(x.shape(), 1, bins);
  const Shape i = axes_of(shape);
  return x.view(shape, {replaced(i, 1, mod(step * i[1], x.size(1)))});
}

/// The even and odd samples of a real signal are transformed at once, as one complex signal of half the length.
Array transform_real(const Array& x, int sign, int64_t bins) {
  const int64_t length = x.size(1).constant();
  if (length % 2 != 0) return transform(x, sign).slice(1, 0, bins);
  const int64_t half = length / 2;
  const Array both = transform(x.reshape({half, 2, x.size(2)}).transpose({1, 0, 2}), sign);
  const auto odd = [&](int64_t k) { return Complex(0, 0.5) * turn(sign * k, length); };
  const Array direct = times(cyclic(both, bins, 1), [&](int64_t k) { return 0.5 - odd(k); });
  return direct + times(cyclic(both, bins, -1), [&](int64_t k) { return 0.5 + odd(k); }, /*conjugate=*/true);
}

/// The reverse of `transform_real`, times the length. Bins that are their own mirror image count as real.
Array real_signal(const Array& bins, int64_t length) {
  const int64_t half = length / 2;
  if (length % 2 != 0) {
    const Array doubled = times(bins, [](int64_t k) { return k == 0 ? 1.0 : 2.0; });
    return transform(resized(doubled, 1, length), 1).slice(0, 0, 1);
  }
  const Array x = bins * table_of(bins, half + 1, [&](int64_t k) { return Complex(1, k % half == 0 ? 0 : 1); });
  const auto odd = [&](int64_t k) { return Complex(0, 1) * turn(k, length); };
  const Array direct = times(x.slice(1, 0, half), [&](int64_t k) { return 1.0 + odd(k); });
  const Array mirrored = times(x.slice(1, half, half, -1), [&](int64_t k) { return 1.0 - odd(k); }, /*conjugate=*/true);
  return transform(direct + mirrored, 1).transpose({1, 0, 2}).reshape({1, length, x.size(2)});
}

Array transform_signals(const Array& x, const Fourier& how) {
  const int64_t bins = how.one_sided ? how.length / 2 + 1 : how.length;
  if (how.inverse && how.one_sided) return real_signal(resized(resized(x, 1, bins), 0, 2), how.length);
  const int sign = how.inverse ? 1 : -1;
  const Array signal = resized(x, 1, how.length);
  if (x.size(0) == 1) return transform_real(signal, sign, bins);
  require(!how.one_sided, "a complex signal has no one-sided transform");
  return transform(signal, sign);
}

}  // namespace

Array fourier_transform(const Array& x, const Fourier& how) {
  const int last = x.rank() - 1;
  require(is_float(x.dtype()) && last > 0 && (x.size(last) == 1 || x.size(last) == 2), "the signal is ", *x.value(),
          ", but must be floats with a last axis of 1 or 2");
  require(how.axis < last, "the last axis holds real and imaginary parts, and cannot be transformed");
  require(how.length > 0 && how.length <= kMaxLength, "the length ", how.length, " is not from 1 to ", kMaxLength);
  const Array moved = x.move_axis(how.axis, 0).move_axis(last, 0);
  const Shape batch = part(moved.shape(), 2);
  Array y = transform_signals(moved.reshape({moved.size(0), moved.size(1), element_count(batch)}), how);
  if (how.inverse) y = y * (1 / static_cast<double>(how.length));
  return y.reshape(joined({part(y.shape(), 0, 2), batch})).move_axis(0, last).move_axis(0, how.axis);
}

Array frames_of(const Array& x, int64_t length, int64_t step) {
  require_rank(x, 3, "the signal");
  require(step > 0, "the frame step is ", step);
  require(length > 0 && length <= x.size(1).range().hi, "a frame of ", length, " does not fit the signal, ",
          *x.value());
  const Shape shape = {x.size(0), max(floor_div(x.size(1) - length, step) + 1, 0), length, x.size(2)};
  const Shape i = axes_of(shape);
  return x.view(shape, {{i[0], i[1] * step + i[2], i[3]}});
}

Array cosine_window(const Array& x, int64_t length, const std::vector<double>& coefficients, bool periodic) {
  const Array i = x.iota(DType::F64, {length}, axes_of({length})[0]);
  const Array phase = i * (2 * std::numbers::pi) / number_like(i, IndexExpr(length) - (periodic ? 0 : 1));
  Array total = i.like(coefficients[0]);
  for (int k = 1; k < std::ssize(coefficients); ++k) total = total + (phase * k).map(ScalarOp::Cos) * coefficients[k];
  return total.broadcast({length});
}

}  // namespace ingot::frontend
