#include "frontend/tflite/fixed_point.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "frontend/ops/tables.h"

namespace ingot::frontend::tflite {
namespace {

/// A scalar if all are equal.
Array per_channel(const Array& x, const std::vector<Multiplier>& factors,
                  const std::function<int64_t(Multiplier)>& part_of) {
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

Array rescale(const Array& x, const std::vector<double>& factors) {
  std::vector<Multiplier> multipliers(factors.size());
  std::ranges::transform(factors, multipliers.begin(), multiplier_of);
  return rescale_each(x, multipliers);
}

Array saturating_shift(const Array& x, int count) {
  const double most = INT32_MAX >> count;
  return where(less(most, x), INT32_MAX, maximum(x, -most - 1) << count);
}

Array half_sum(const Array& a, const Operand& b) {
  return combine(ScalarOp::Or, a, b) - (combine(ScalarOp::Xor, a, b) >> 1);
}

Array bit_length(const Array& x, int64_t most) {
  Array top = x.like(0);
  for (unsigned step = std::bit_floor<unsigned>(std::bit_width<uint64_t>(most) - 1); step > 0; step /= 2) {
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

}  // namespace ingot::frontend::tflite
