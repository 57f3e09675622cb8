#include "frontend/tflite/fixed_point.h"

#include <algorithm>
#include <cmath>

#include "frontend/ops/tables.h"

namespace ingot::frontend::tflite {
namespace {

/// A scalar if all are equal.
Array per_channel(const Array& x, const std::vector<Multiplier>& factors,
                  const std::function<int64_t(Multiplier)>& part_of) {
  require(!factors.empty(), "it has no channels");
  Ints parts;
  for (const Multiplier factor : factors) parts.push_back(part_of(factor));
  if (std::ranges::count(parts, parts[0]) == std::ssize(parts))
    return integer_table(x, {parts[0]}, x.dtype()).reshape({});
  return integer_table(x, parts, x.dtype());
}

Array rescale_long(const Array& x, const std::vector<Multiplier>& factors) {
  require(std::ranges::all_of(factors, [](Multiplier factor) { return factor.shift < 15; }),
          "the output's scale is too small for those of the inputs");
  const Array fraction = per_channel(x, factors, [](Multiplier factor) {
    return std::min<int64_t>((factor.fraction + int64_t{0x8000}) >> 16, 0x7FFF);
  });
  const Array half = per_channel(x, factors, [](Multiplier factor) { return int64_t{1} << (14 - factor.shift); });
  return ((x * fraction + half) >> per_channel(x, factors, [](Multiplier factor) { return 15 - factor.shift; }))
      .cast(DType::I32);
}

Array rescale_each(Array x, const std::vector<Multiplier>& factors) {
  if (x.dtype() == DType::I64) return rescale_long(x, factors);
  if (std::ranges::any_of(factors, [](Multiplier factor) { return factor.shift > 0; }))
    x = x << per_channel(x, factors, [](Multiplier factor) { return std::max(factor.shift, 0); });
  x = mul_high(x, per_channel(x, factors, [](Multiplier factor) { return factor.fraction; }));
  return round_shift(x, per_channel(x, factors, [](Multiplier factor) { return std::max(-factor.shift, 0); }));
}

/// Four terms of the series about -1/8, for x in Q0 from -1/4 up to 0.
Array exp_near_zero(const Array& x) {
  const Array offset = x + fixed(0.125), square = mul_high(offset, offset), cube = mul_high(square, offset);
  const Array higher = mul_high(round_shift(mul_high(square, square), 2) + cube, fixed(1.0 / 3));
  const double centre = fixed(std::exp(-0.125));
  return mul_high(offset + round_shift(higher + square, 1), centre) + centre;
}

/// (a + b) / 2, rounded up, for numbers that are not negative.
Array half_sum(const Array& a, const Operand& b) {
  return combine(ScalarOp::Or, a, b) - (combine(ScalarOp::Xor, a, b) >> 1);
}

}  // namespace

double fixed(double number, int bits) { return std::round(std::ldexp(number, 31 - bits)); }

Multiplier multiplier_of(double factor) {
  require(std::abs(factor) < 0x1p31, "the output's scale is too small for those of the inputs");
  int shift = 0;
  double fraction = fixed(std::frexp(factor, &shift));
  if (fraction == 0x1p31) {
    fraction /= 2;
    ++shift;
  }
  return shift < -31 ? Multiplier{} : Multiplier{static_cast<int32_t>(fraction), shift};
}

Array rescale(const Array& x, Multiplier factor) { return rescale_each(x, {factor}); }

Array divide_rounding(const Array& x, int count) {
  if (x.dtype() == DType::I32 || count == 0) return count == 0 ? x : round_shift(x, count);
  return (x + std::ldexp(0.5, count) - less(x, 0).cast(x.dtype())) >> count;
}

Array rescale_once(const Array& x, Multiplier factor) {
  return divide_rounding(x.cast(DType::I64) * factor.fraction, 31 - factor.shift).cast(DType::I32);
}

Array rescale(const Array& x, const std::vector<double>& factors) {
  std::vector<Multiplier> multipliers(factors.size());
  std::ranges::transform(factors, multipliers.begin(), multiplier_of);
  return rescale_each(x, multipliers);
}

Array rescale(const Array& x, const Multipliers& factors) {
  return round_shift(mul_high(x << maximum(factors.shift, 0), factors.fraction), maximum(-factors.shift, 0));
}

Array saturating_shift(const Array& x, int count) {
  const double most = INT32_MAX >> count;
  return where(less(most, x), INT32_MAX, maximum(x, -most - 1) << count);
}

Array bit_length(const Array& x) {
  Array top = x.like(0);
  for (int step = 16; step > 0; step /= 2) {
    const Array next = top + step;
    top = where(less(0, x >> next), next, top);
  }
  return top + 1;
}

// Whole quarters are taken out first, and each of their bits then stands for a constant factor.
Array exp_of_negative(const Array& x, int bits) {
  const double quarter = fixed(0.25, bits);
  const Array rest = (x & (quarter - 1)) - quarter, quarters = rest - x;
  Array result = exp_near_zero(rest << bits);
  for (int power = -2; power < bits; ++power) {
    const double amount = std::ldexp(1, power);
    result = where(equal(quarters & fixed(amount, bits), 0), result, mul_high(result, fixed(std::exp(-amount))));
  }
  return where(equal(x, 0), INT32_MAX, result);
}

// Three steps of Newton's method, from the best straight line.
Array twice_reciprocal_of_one_plus(const Array& x) {
  const Array half = half_sum(x, INT32_MAX);
  Array guess = mul_high(half, fixed(-32.0 / 17, 2)) + fixed(48.0 / 17, 2);
  for (int step = 0; step < 3; ++step) guess = guess + (mul_high(guess, fixed(1, 2) - mul_high(half, guess)) << 2);
  return guess;
}

Array reciprocal(const Array& x, const Array& length) {
  return reciprocal_of_one_plus((x << (32 - length)) & INT32_MAX);
}

// Five steps of Newton's method in Q3, once pairs of bits have brought x to 28 or 29 bits.
Multipliers inverse_square_root(const Array& x) {
  const Array pairs = ((31 - bit_length(x)) >> 1) - 1;
  const Array half = round_shift((x << maximum(pairs * 2, 0)) >> (maximum(pairs * -2, 0) + 1), 1);
  Array root = x.like(fixed(1, 3));
  for (int step = 0; step < 5; ++step) {
    const Array cube = saturating_shift(mul_high(mul_high(root, root), root), 6);
    root = saturating_shift(mul_high(root, fixed(1.5, 3)) - mul_high(half, cube), 3);
  }
  const Array shift = pairs - 11, small = less(x, 2);
  return {where(small, INT32_MAX, mul_high(root, fixed(std::sqrt(0.5))) << maximum(shift, 0)),
          where(small, 0, minimum(shift, 0))};
}

// x is a power of the square root of 2, times a number near the fourth root of a half. That number's logarithm is a
// ratio of two cubics.
Array logarithm(const Array& x) {
  constexpr int kIn = 12, kSum = 6;
  const double root_half = fixed(std::sqrt(0.5)), root = std::pow(2, 0.25), centre = fixed(1 / root);
  const Array length = bit_length(x), other_length = bit_length(mul_high(x, root_half));
  const Array room = 31 - other_length;
  const Array near = minimum(saturating_shift(mul_high(x << (31 - length), root_half), 1),
                             where(less(x.like(INT32_MAX) >> room, x), INT32_MAX, x << room));
  const Array power = maximum(((length + (kIn - 32)) << (31 - kSum)) + fixed(0.25, kSum),
                              ((kIn - room) << (31 - kSum)) - fixed(0.25, kSum));
  const Array q = (near - centre) << 1, square = mul_high(q, q);
  const Array above = mul_high(q, near) + mul_high(mul_high(q, square), fixed(11 * root / 240));
  const Array below =
      mul_high(half_sum(near, centre), q + mul_high(square, fixed(root / 20)) + fixed(2 / root - root)) +
      mul_high(q, fixed(root / 4));
  return saturating_shift(
      mul_high(power, fixed(std::log(2))) + mul_high(round_shift(above, kSum), reciprocal_of_one_plus(below)), 1);
}

}  // namespace ingot::frontend::tflite
