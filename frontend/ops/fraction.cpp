#include "frontend/ops/fraction.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ingot::frontend {
namespace {

/// Below this, a rounded quotient cannot reach the next integer.
constexpr int64_t kLimit = int64_t{1} << 22;
constexpr int64_t kMaxDenominator = 1024;

bool is_small(const Fraction& x) {
  return x.numerator.range().lo > -kLimit && x.numerator.range().hi < kLimit && x.denominator < kLimit;
}

bool is_exact(const Fraction& x) { return std::has_single_bit(static_cast<uint64_t>(x.denominator)); }

std::optional<Fraction> compute(ScalarOp op, const Fraction& a, const Fraction& b, bool is_precise) {
  const IndexExpr left = a.numerator * b.denominator;
  const IndexExpr right = b.numerator * a.denominator;
  const int64_t common = a.denominator * b.denominator;
  const bool exact = is_exact(a) && is_exact(b);
  const auto only_if = [](bool holds, const Fraction& x) { return holds ? std::optional(x) : std::nullopt; };
  const bool adds_safely =
      exact || (is_precise && (is_exact(a) || is_exact(b))) || a.denominator == 1 || b.denominator == 1;
  switch (op) {
    case ScalarOp::Cast: return a;
    case ScalarOp::Neg: return Fraction{-a.numerator, a.denominator};
    case ScalarOp::Floor: return Fraction{floor_div(a.numerator, a.denominator)};
    case ScalarOp::Ceil: return Fraction{ceil_div(a.numerator, a.denominator)};
    case ScalarOp::Add: return only_if(adds_safely, {left + right, common});
    case ScalarOp::Sub: return only_if(adds_safely, {left - right, common});
    case ScalarOp::Min: return only_if(exact, {min(left, right), common});
    case ScalarOp::Max: return only_if(exact, {max(left, right), common});
    case ScalarOp::Mul: return only_if(exact, {a.numerator * b.numerator, common});
    case ScalarOp::Div: return only_if(exact && right.is_constant() && right.offset() > 0, {left, right.offset()});
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Fraction> fraction_of(double number) {
  for (int64_t denominator = 1; denominator <= kMaxDenominator; denominator *= 2) {
    const double numerator = number * static_cast<double>(denominator);
    if (std::abs(numerator) < kLimit && numerator == std::floor(numerator)) {
      return Fraction{static_cast<int64_t>(numerator), denominator};
    }
  }
  return std::nullopt;
}

std::optional<Fraction> apply_to_fractions(ScalarOp op, const std::vector<Fraction>& operands) {
  if (!std::ranges::all_of(operands, is_small)) return std::nullopt;
  const std::optional<Fraction> result = compute(op, operands.front(), operands.back(), /*is_precise=*/false);
  return result && is_small(*result) ? result : std::nullopt;
}

std::optional<Fraction> apply_to_large_fractions(ScalarOp op, const Fraction& a, const Fraction& b) {
  const std::optional<Fraction> result = compute(op, a, b, /*is_precise=*/true);
  return result && result->denominator < kLimit ? result : std::nullopt;
}

IndexExpr truncate(const Fraction& x) {
  return floor_div(max(x.numerator, 0), x.denominator) - floor_div(max(-x.numerator, 0), x.denominator);
}

}  // namespace ingot::frontend
