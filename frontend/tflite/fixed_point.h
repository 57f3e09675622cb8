// Arithmetic on fractions held in i32, rounded at every step as TFLite's integer kernels round. Qn has n bits before
// the point, and 31 - n after it.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend::tflite {

inline Array operator<<(const Array& x, const Operand& count) { return combine(ScalarOp::ShiftLeft, x, count); }
inline Array operator>>(const Array& x, const Operand& count) { return combine(ScalarOp::ShiftRight, x, count); }
inline Array operator&(const Array& x, double mask) { return combine(ScalarOp::And, x, mask); }
inline Array mul_high(const Operand& a, const Operand& b) { return combine(ScalarOp::MulHigh, a, b); }
inline Array round_shift(const Array& x, const Operand& count) { return combine(ScalarOp::RoundShift, x, count); }

/// A real factor as a Q0 fraction of at least a half, times 2 to the `shift`.
struct Multiplier {
  int32_t fraction = 0;
  int shift = 0;
};

/// Throws if the factor is too large for a shift.
Multiplier multiplier_of(double factor);
/// x times the factor, as i32. An i32 is rounded twice, and an i64 once, with only 16 bits of the fraction.
Array rescale(const Array& x, Multiplier factor);
inline Array rescale(const Array& x, double factor) { return rescale(x, multiplier_of(factor)); }
/// For an i32 that is rounded only once, a tie away from zero.
Array rescale_once(const Array& x, Multiplier factor);
/// x / 2^`count`, with a tie rounded away from zero, for any width.
Array divide_rounding(const Array& x, int count);
/// With one factor for each position along the last axis.
Array rescale(const Array& x, const std::vector<double>& factors);

/// A multiplier that is worked out at run time.
struct Multipliers {
  Array fraction, shift;
};
Array rescale(const Array& x, const Multipliers& factors);

/// x times 2 to the `count`, saturating.
Array saturating_shift(const Array& x, int count);
/// How many bits an x of 32 takes. 0 takes one.
Array bit_length(const Array& x);
/// e to the x in Q0, for x in Q`bits` that is not positive.
Array exp_of_negative(const Array& x, int bits);
/// 2 / (1 + x) in Q2, for x in Q0 that is not negative.
Array twice_reciprocal_of_one_plus(const Array& x);
/// 1 / (1 + x) in Q0.
inline Array reciprocal_of_one_plus(const Array& x) { return saturating_shift(twice_reciprocal_of_one_plus(x), 1); }
/// 1 / x in Q0, once a positive x of `length` bits has been shifted to lie from 1 up to 2.
Array reciprocal(const Array& x, const Array& length);

/// 1 / sqrt(x) for an integer x, and 1 for an x below that.
Multipliers inverse_square_root(const Array& x);
/// The natural logarithm in Q5, for x in Q12 that is at least 1.
Array logarithm(const Array& x);

/// The number in Q`bits`.
double fixed(double number, int bits = 0);

}  // namespace ingot::frontend::tflite
