#include "passes/narrow/byte_sums.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "ir/arithmetic.h"
#include "passes/narrow/term_bounds.h"
#include "passes/term_edits.h"
#include "passes/term_values.h"

namespace ingot {
namespace {

using enum ScalarOp;

constexpr int64_t kCodes = 256;
// How far from its nearest integer a factor is looked for.
constexpr std::array kNudges = {0, 1, -1, 2, -2};

/// For each term of at most a byte's range that a sum is made of, how fast the sum grows with it.
using Slopes = std::map<int, double>;

bool find_slopes(const Kernel& kernel, int k, double slope, TermBounds& bounds, Slopes& slopes) {
  const Term& term = kernel.terms[k];
  if (term.dtype != DType::I32) return false;
  const std::optional<int64_t> known = term.operands.size() == 2 ? integer_at(kernel, term.operands[1]) : std::nullopt;
  const auto first = [&](double factor) {
    return find_slopes(kernel, term.operands[0], slope * factor, bounds, slopes);
  };
  if (known && (is_map(term, Add) || is_map(term, Sub))) return first(1);
  if (is_map(term, Add)) return first(1) && find_slopes(kernel, term.operands[1], slope, bounds, slopes);
  if (known && is_map(term, ShiftLeft)) return first(std::exp2(*known));
  if (known && is_map(term, RoundShift)) return first(std::exp2(-*known));
  if (known && is_map(term, MulHigh)) return first(std::ldexp(*known, -31));
  slopes[k] += slope;
  return slopes.size() <= 2 && bounds(k).hi - bounds(k).lo < kCodes;
}

/// Every pair of operands, and what the sum then is.
struct Samples {
  Ints x, y, sums;
};

Samples sample(const Kernel& kernel, int sum, int x, int y, TermBounds& bounds, const Program& program) {
  const Bounds first = bounds(x), second = bounds(y);
  Samples samples;
  for (auto a = static_cast<int64_t>(first.lo); a <= static_cast<int64_t>(first.hi); ++a) {
    for (auto b = static_cast<int64_t>(second.lo); b <= static_cast<int64_t>(second.hi); ++b) {
      samples.x.push_back(a);
      samples.y.push_back(b);
    }
  }
  const auto as_term = [](const Ints& values) { return cast_elements(Tensor::of_ints(values), DType::I32); };
  samples.sums = term_values(kernel, sum, {{"i0", std::ssize(samples.x)}}, program,
                             {{x, as_term(samples.x)}, {y, as_term(samples.y)}})
                     .as_ints();
  return samples;
}

// Each sample leaves the addend a range of one result.
std::optional<int64_t> find_addend(const Samples& samples, int64_t a, int64_t b, int shift) {
  int64_t least = INT64_MIN, most = INT64_MAX;
  for (size_t k = 0; k < samples.sums.size() && least <= most; ++k) {
    const int64_t start = (samples.sums[k] << shift) - a * samples.x[k] - b * samples.y[k];
    least = std::max(least, start);
    most = std::min(most, start + (int64_t{1} << shift) - 1);
  }
  return least <= most ? std::optional(least) : std::nullopt;
}

std::optional<int> as_line(Kernel& kernel, int sum, const Program& program) {
  TermBounds bounds(kernel, program);
  Slopes slopes;
  if (!is_map(kernel.terms[sum], RoundShift) || !find_slopes(kernel, sum, 1, bounds, slopes) || slopes.size() != 2)
    return {};
  const auto [x, x_slope] = *slopes.begin();
  const auto [y, y_slope] = *slopes.rbegin();
  if (!(std::abs(x_slope) + std::abs(y_slope) < kCodes)) return {};
  const Samples samples = sample(kernel, sum, x, y, bounds, program);
  // Only the whole sum must fit a lane. Its parts may wrap.
  const auto [lowest, highest] = std::ranges::minmax(samples.sums);
  const int shift =
      31 - static_cast<int>(std::bit_width(static_cast<uint64_t>(std::max({highest, -lowest - 1, int64_t{1}}))));
  const auto with = [&](ScalarOp op, int term, int64_t number) {
    return add_with(kernel, op, term, static_cast<int32_t>(number));
  };
  for (const int x_nudge : kNudges) {
    for (const int y_nudge : kNudges) {
      const int64_t a = std::llround(std::ldexp(x_slope, shift)) + x_nudge,
                    b = std::llround(std::ldexp(y_slope, shift)) + y_nudge;
      const std::optional<int64_t> addend = find_addend(samples, a, b, shift);
      if (!addend) continue;
      const int first = with(Add, with(Mul, x, a), *addend);
      return with(ShiftRight, add_map(kernel, Add, DType::I32, {first, with(Mul, y, b)}), shift);
    }
  }
  return {};
}

}  // namespace

void simplify_byte_sums(Kernel& kernel, const Program& program) {
  rewrite_terms(kernel, [&](int k) { return as_line(kernel, k, program).value_or(k); });
}

}  // namespace ingot
