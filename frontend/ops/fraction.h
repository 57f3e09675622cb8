// Exporters compute sizes in floats too, as in floor(float(height) * 0.5). These are followed where they cannot round.
#pragma once

#include "ir/scalar_op.h"

namespace ingot::frontend {

struct Fraction {
  IndexExpr numerator;
  int64_t denominator = 1;
};

/// Nothing unless the number has few binary digits.
std::optional<Fraction> fraction_of(double number);
/// What float32 arithmetic gives, closely enough that its floor and ceiling are the same; nothing if that is in doubt.
std::optional<Fraction> apply_to_fractions(ScalarOp op, const std::vector<Fraction>& operands);
/// The same for numbers of any size, where the caller knows the type to be precise enough.
std::optional<Fraction> apply_to_large_fractions(ScalarOp op, const Fraction& a, const Fraction& b);
/// As a cast to an integer does.
IndexExpr truncate(const Fraction& x);

}  // namespace ingot::frontend
