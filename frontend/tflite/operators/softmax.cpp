// Softmax and its logarithm.
#include <cmath>

#include "frontend/ops/indexing.h"
#include "frontend/ops/normalize.h"
#include "frontend/tflite/int16_tables.h"
#include "frontend/tflite/operator_table.h"
#include "frontend/tflite/quantized.h"

namespace ingot::frontend::tflite {
namespace {

/// Distances from a row's maximum are in Q5, and sums of their exponentials in Q12.
constexpr int kDistanceBits = 5, kSumBits = 12;

Ints last_axis(const Array& x) { return {resolve_axis(-1, x.rank())}; }

Array below_maximum(const Array& x) {
  return x.reduce(ScalarOp::Max, last_axis(x)).cast(DType::I32) - x.cast(DType::I32);
}

Multiplier distance_multiplier(double scale) {
  return multiplier_of(std::min(std::ldexp(scale, 31 - kDistanceBits), 0x1p31 - 1));
}

/// The furthest below the maximum that Q5 reaches.
double reach_of(Multiplier factor) {
  return std::floor(std::ldexp((1 << kDistanceBits) - 1, 31 - kDistanceBits - factor.shift));
}

/// In Q0. What is out of reach counts as 0.
Array exponentials(const Array& distances, Multiplier factor) {
  const Tensor table = precompute(Tensor::of_ints(axis_range(0, 256)), [&](const Array& all) {
    const Array each = all.cast(DType::I32);
    return where(less(reach_of(factor), each), 0, exp_of_negative(rescale(-each, factor), kDistanceBits));
  });
  // The mask changes nothing, but shows that the index needs no check.
  return take(distances.with(distances.builder().constant(table)), distances & 255, 0);
}

Array sum_of(const Array& exponentials) { return round_shift(exponentials, kSumBits).sum(last_axis(exponentials)); }

Array softmax_of_bytes(const Call& call, double beta) {
  const Array powers = exponentials(below_maximum(call[0]), distance_multiplier(beta * scale_of(call.input(0))));
  const Array sum = sum_of(powers), length = bit_length(sum);
  const DType dtype = call.output().dtype;
  const Array shift = length + (kSumBits - 1 - bit_width(dtype));
  // TFLite gives up on a sum so large that every share rounds to 0.
  const Array shares = round_shift(mul_high(where(less(31, shift), 0, reciprocal(sum, length)), powers), shift);
  const Interval limits = limits_of(dtype);
  return clamp_to(shares + static_cast<double>(limits.lo), limits).cast(dtype);
}

/// One table gives the exponentials from -10 to 0, and another the reciprocal of their sum.
Array softmax_of_words(const Call& call, double beta) {
  constexpr float kRange = 65535;
  const Array distances = rescale(-below_maximum(call[0]), scale_of(call.input(0)) * beta / (10.0 / kRange));
  const Array powers = interpolate(clip(distances + INT16_MAX, INT16_MIN, INT16_MAX), {10 / kRange, INT16_MAX},
                                   2 / kRange, [](float x) { return std::exp(x); });
  const Array sum = powers.sum(last_axis(powers)), length = bit_length(sum);
  const Array above_one = ((((sum << (31 - length)) >> 13) + 1) >> 1) - 0x18000;
  const Array share = interpolate(clip(above_one, INT16_MIN, INT16_MAX), {1 / kRange, INT16_MIN}, 2 / kRange,
                                  [](float x) { return 1 / (1 + x); });
  return clip(round_shift(powers * share, length - 1), 0, INT16_MAX).cast(DType::I16);
}

Results softmax_operator(const Call& call) {
  const double beta = call.options<flat::Softmax>().beta();
  if (!call.is_quantized()) return softmax(call[0] * beta, last_axis(call[0]));
  require(beta > 0, "a quantized softmax needs a positive beta");
  const bool words = call.input(0).dtype == DType::I16;
  const DType dtype = call.output().dtype;
  require_output(call, std::ldexp(1, words ? -15 : -bit_width(dtype)), words ? 0 : limits_of(dtype).lo);
  return words ? softmax_of_words(call, beta) : softmax_of_bytes(call, beta);
}

Results log_softmax_operator(const Call& call) {
  if (!call.is_quantized()) return log_softmax(call[0], last_axis(call[0]));
  require(size_of(call.input(0).dtype) == 1, "it does not take 16-bit tensors");
  const Interval limits = limits_of(call.output().dtype);
  require_output(call, 1.0 / 16, limits.hi);
  const Multiplier factor = distance_multiplier(scale_of(call.input(0)));
  const Array distances = below_maximum(call[0]), log_sum = logarithm(sum_of(exponentials(distances, factor)));
  // From this distance on, the result would leave Q5.
  const Array end =
      minimum(-rescale(log_sum + INT32_MIN, std::ldexp(1, 31 - factor.shift) / factor.fraction), reach_of(factor) + 1);
  const Array steps = round_shift(rescale(-distances, factor) - log_sum, 31 - kDistanceBits - 4);
  return store_codes(where(less(distances, end), steps, -255), call.output());
}

}  // namespace

Operators softmax_operators() { return {{"LOG_SOFTMAX", log_softmax_operator}, {"SOFTMAX", softmax_operator}}; }

}  // namespace ingot::frontend::tflite
