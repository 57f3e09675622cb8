// Softmax and its logarithm.
#include <cmath>

#include "frontend/ops/indexing.h"
#include "frontend/ops/normalize.h"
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

/// In Q0. What is too far below the maximum for Q5 counts as 0.
Array exponentials(const Array& distances, Multiplier factor) {
  const double furthest = std::floor(std::ldexp((1 << kDistanceBits) - 1, 31 - kDistanceBits - factor.shift));
  const Tensor table = precompute(Tensor::of_ints(axis_range(0, 256)), [&](const Array& all) {
    const Array each = all.cast(DType::I32);
    return where(less(furthest, each), 0, exp_of_negative(rescale(-each, factor), kDistanceBits));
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

Results softmax_operator(const Call& call) {
  const double beta = call.options<flat::Softmax>().beta();
  if (!call.is_quantized()) return softmax(call[0] * beta, last_axis(call[0]));
  return softmax_of_bytes(call, beta);
}

}  // namespace

Operators softmax_operators() { return {{"SOFTMAX", softmax_operator}}; }

}  // namespace ingot::frontend::tflite
