// Binary, fixed-point and power-of-two numbers. As in nnabla, they are floats that take only certain values.
#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <numbers>

#include "frontend/nnabla/function_table.h"
#include "frontend/nnabla/functions/layer.h"
#include "frontend/ops/activations.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/selection.h"

namespace ingot::frontend::nnabla {
namespace {

using enum ScalarOp;
using Layer = Array (*)(Call&, const Array& weights, const std::optional<Array>& bias);

Array sign_or(const Array& x, double at_zero) {
  const Array signs = sign(x);
  return where(equal(x, 0), at_zero, signs);
}

Function step_from(double low) {
  return [=](Call& call) {
    const Array x = call[0], otherwise = where(is_nan(x), x, low);
    return where(less(0, x), 1, otherwise);
  };
}

/// The third input is room for the signs, which nnabla works out again in each call.
Array binary_weights(Call& call) {
  const Array weights = call[1];
  require_shape(call[2], weights.shape(), "the binary weight tensor");
  return sign_or(weights, call.real("quantize_zero_to"));
}

Function binary_connect(Layer layer) {
  return [=](Call& call) {
    const Array weights = binary_weights(call);
    return layer(call, weights, call.optional(3));
  };
}

/// Each output's signs are scaled by the mean magnitude of its weights. The fourth input is room for those.
Function binary_weight(Layer layer) {
  return [=](Call& call) {
    const Array signs = binary_weights(call);
    call.stored(3);
    const Ints inputs = layer == affine ? Ints{0} : axis_range(1, signs.rank());
    const Array weights = signs * call[1].map(Abs).mean(inputs);
    return layer(call, weights, call.optional(4));
  };
}

/// The power of two below a finite magnitude, or the one above from `turn` times that on.
Array power_of_two_near(const Array& magnitude, double turn) {
  constexpr double kMantissa = 1 << 23, kExponentBits = 0x7F800000;
  Builder& builder = magnitude.builder();
  const Array bits = magnitude.with(builder.bit_cast(magnitude.value(), DType::I32));
  const Array carried = combine(And, bits + (kMantissa - std::ceil((turn - 1) * kMantissa)), kExponentBits);
  const Array rounded = magnitude.with(builder.bit_cast(carried.value(), DType::F32));
  return where(is_nan(magnitude), magnitude, rounded);
}

/// Incremental network quantization. The third input marks the weights that have become powers of two, or zero.
Function incrementally_quantized(Layer layer) {
  return [=](Call& call) {
    const Array weights = call[1], sizes = weights.map(Abs);
    const Ints schedule = call.ints("inq_iterations");
    const bool all_fixed = !schedule.empty() && schedule.back() == 0;
    require(all_fixed || !llvm::is_contained(schedule, 0),
            "it chooses weights to fix at its first call, as in training");
    require_shape(call[2], weights.shape(), "the tensor of indicators");
    const Array largest = power_of_two_near(sizes.reduce(Max, axis_range(0, sizes.rank())), 1.5);
    const Array least = largest * std::exp2(1 - std::floor(std::exp2(call.count("num_bits", 4) - 2)));
    const Array powers = clip(power_of_two_near(sizes, 1.5), least, largest);
    const Array kept = where(less(sizes, least / 2), 0, powers), fixed = kept * sign(weights);
    const Array mixed = all_fixed ? fixed : where(equal(call[2], 1), fixed, weights);
    return layer(call, mixed, call.optional(3));
  };
}

/// How many of its `n` bits are left for the magnitude.
int64_t magnitude_bits(Call& call) {
  const int64_t bits = call.count("n", 8) - (call.flag("sign") ? 1 : 0) - (call.flag("with_zero") ? 1 : 0);
  require(bits > 0, "it has too few bits");
  return bits;
}

Array fixed_point(Call& call) {
  const double step = call.real("delta", 0.0625), largest = (std::exp2(magnitude_bits(call)) - 1) * step;
  require(step > 0, "attribute 'delta' is negative");
  return round_away(clip(call[0], call.flag("sign") ? -largest : 0, largest) / step) * step;
}

Array power_of_two(Call& call) {
  const Array x = call[0], size = x.map(Abs);
  const double top = call.real("m"), least = std::exp2(top + 1 - std::exp2(magnitude_bits(call)));
  Array y = power_of_two_near(clip(size, least, std::exp2(top)), std::numbers::sqrt2);
  if (call.flag("with_zero")) y = where(less(size, least / std::numbers::sqrt2), 0, y);
  const Array negative = call.flag("sign") ? -y : y.like(call.flag("with_zero") ? 0 : least);
  return where(less(x, 0), negative, y);
}

/// The range follows the data if the attributes ask for that, at once or as a moving average.
Array range_end(Call& call, int position, ScalarOp op) {
  const Array x = call[0], stored = call[position];
  require_rank(stored, x.rank(), "the range");
  const double decay = call.real("decay");
  const bool averages = call.flag("ema");
  if (!call.flag("x_min_max")) return stored;
  Ints axes = axis_range(0, x.rank());
  std::erase_if(axes, [&](int64_t axis) { return stored.shape()[axis] != 1; });
  const Array seen = x.reduce(op, axes), share = seen * (1 - decay);
  return averages ? stored * decay + share : seen;
}

/// The range is moved so that zero is one of its levels.
Array min_max_quantize(Call& call) {
  const Array low = range_end(call, 1, Min), wanted = range_end(call, 2, Max), first = call[3], last = call[4];
  const Array widened = low + call.real("eps"), high = where(less(wanted - low, call.real("eps")), widened, wanted);
  if (call.flag("x_min_max") && call.flag("ema")) {
    call.write(1, low);
    call.write(2, high);
  }
  const Array levels = last - first, step = (high - low) / levels;
  const Array zero = round_away(clip(first - low / step, first, last));
  const Array lowest = (first - zero) * step, highest = (last - zero) * step;
  return round_away((clip(call[0], lowest, highest) - lowest) / step) * step + lowest;
}

Array prune(Call& call) {
  const Array x = call[0], sizes = x.map(Abs);
  const int64_t count = element_count(x.shape()).constant();
  const auto rate = static_cast<float>(call.real("rate"));
  require(rate >= 0 && rate <= 1 && count > 0, "the rate is not from 0 to 1, or the input is empty");
  const auto rank = std::min(static_cast<int64_t>(static_cast<float>(count - 1) * rate), count - 1);
  const Array line = sizes.reshape({count});
  const Array threshold = take(line, sorted_positions(Min, line, 0, rank + 1).pick(0, rank), 0) + (rate == 1 ? 1 : 0);
  return where(less(sizes, threshold), 0, x);
}

Array quantize_linear(Call& call) {
  const int64_t type = call.integer("dtype", 1);
  require(type == 1 || type == 2, "attribute 'dtype' is ", type, ", but must be 1 for int8 or 2 for uint8");
  const double low = (type == 1 ? -128 : 0) + (call.flag("narrow_range") ? 1 : 0), high = type == 1 ? 127 : 255;
  const bool to_even = call.choice("round_mode", {"HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN"}) == 1;
  const auto rounded = [&](const Array& x) { return to_even ? x.map(Round) : round_away(x); };
  const Array x = call[0], steps = rounded(x / call[1]);
  return clip(steps + clip(rounded(call[2]), low, high), low, high);
}

Array dequantize_linear(Call& call) {
  const Array x = call[0], steps = x - call[2];
  return steps * call[1];
}

}  // namespace

Functions quantized_functions() {
  return {
      {"BinaryConnectAffine", binary_connect(affine)},
      {"BinaryConnectConvolution", binary_connect(convolution)},
      {"BinarySigmoid", step_from(0)},
      {"BinaryTanh", step_from(-1)},
      {"BinaryWeightAffine", binary_weight(affine)},
      {"BinaryWeightConvolution", binary_weight(convolution)},
      {"DequantizeLinear", dequantize_linear},
      {"FixedPointQuantize", fixed_point},
      {"INQAffine", incrementally_quantized(affine)},
      {"INQConvolution", incrementally_quantized(convolution)},
      {"MinMaxQuantize", min_max_quantize},
      {"Pow2Quantize", power_of_two},
      {"Prune", prune},
      {"QuantizeLinear", quantize_linear},
      {"Sign", [](Call& call) { return sign_or(call[0], call.real("alpha")); }},
  };
}

}  // namespace ingot::frontend::nnabla
