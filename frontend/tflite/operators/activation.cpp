// Elementwise operators of one operand.
#include <cmath>

#include "frontend/ops/activations.h"
#include "frontend/ops/tables.h"
#include "frontend/tflite/int16_tables.h"
#include "frontend/tflite/operator_table.h"
#include "frontend/tflite/quantized.h"

namespace ingot::frontend::tflite {
namespace {

using enum ScalarOp;
using Formula = std::function<Array(const Array&)>;
/// From the input's codes to the output's.
using Kernel = std::function<Array(const Call&, const Array&)>;

double scale_in(const Call& call) { return scale_of(call.input(0)); }
double scale_out(const Call& call) { return scale_of(call.output()); }
Array steps_in(const Call& call, const Array& codes) { return steps_of(codes, call.input(0)); }

/// In doubles, so that the nearest float comes out.
Array precisely(const Formula& formula, const Array& x) { return formula(x.cast(DType::F64)).cast(DType::F32); }

/// For what has no integer kernel. Only the table is made in floats.
Array sampled(const Call& call, const Array& codes, const Formula& formula) {
  if (size_of(codes.dtype()) == 1)
    return store_real(precisely(formula, call.real(0, codes)) * (1 / scale_out(call)), call.output());
  const auto at = [&](float x) {
    const Tensor y =
        precompute(Tensor::scalar(DType::F32, x), [&](const Array& one) { return precisely(formula, one); });
    return static_cast<float>(y.as_double());
  };
  return store_codes(
      interpolate(codes.cast(DType::I32), call.input(0).quantization(), call.output().quantization().scale, at),
      call.output());
}

Results apply(const Call& call, const Formula& formula, const Kernel& kernel = {}) {
  if (!call.is_quantized()) return formula(call[0]);
  return tabulate(call[0],
                  [&](const Array& codes) { return kernel ? kernel(call, codes) : sampled(call, codes, formula); });
}

Operator unary(const Formula& formula, const Kernel& kernel = {}) {
  return [=](const Call& call) { return apply(call, formula, kernel); };
}

Formula scalar(ScalarOp op) {
  return [=](const Array& x) { return x.map(op); };
}

/// Straight pieces cannot follow a function that jumps, and neither interpreter has one for 16 bits.
Operator stepped(const Formula& formula) {
  return [=](const Call& call) {
    require(!call.is_quantized() || size_of(call.input(0).dtype) == 1, "it does not take quantized 16-bit tensors");
    return apply(call, formula);
  };
}

Operator rectifier(Fused activation) {
  const auto kernel = [=](const Call& call, const Array& codes) {
    // TFLite Micro's RELU6 keeps its input's scale, whatever the output's is.
    if (activation == Fused::Relu6 && codes.dtype() != DType::U8)
      return clamp_to(codes, code_range(call.input(0), activation));
    return store_codes(rescale(steps_in(call, codes), scale_in(call) / scale_out(call)), call.output(), activation);
  };
  return unary([=](const Array& x) { return activate(x, activation); }, kernel);
}

Array relu_to_one_codes(const Call& call, const Array& codes) {
  const Array steps = rescale(steps_in(call, codes), scale_in(call) / scale_out(call));
  return store_codes(clip(steps, 0, std::round(1 / scale_out(call))), call.output());
}

Results leaky_relu_operator(const Call& call) {
  const float slope = call.options<flat::LeakyRelu>().slope();
  const auto kernel = [&](const Call&, const Array& codes) {
    const Array x = steps_in(call, codes), leak = rescale(x, std::abs(scale_in(call) * slope / scale_out(call)));
    return store_codes(where(less(x, 0), slope < 0 ? -leak : leak, rescale(x, scale_in(call) / scale_out(call))),
                       call.output());
  };
  return apply(call, [&](const Array& x) { return leaky_relu(x, slope); }, kernel);
}

Array abs_codes(const Call& call, const Array& codes) {
  return store_codes(rescale(steps_in(call, codes).map(Abs), scale_in(call) / scale_out(call)), call.output());
}

/// What has no logarithm gives the lowest code.
Array log_codes(const Call& call, const Array& codes) {
  const Quantization out = call.output().quantization();
  const float lowest =
      static_cast<float>((IndexExpr(limits_of(call.output().dtype).lo) - out.zero_point).constant()) * out.scale;
  return sampled(call, codes, [=](const Array& x) { return where(less(0, x), x.map(Log), lowest); });
}

/// It rounds down, as LiteRT does. Near 0 it is too steep for straight pieces, so 16 bits are found one at a time.
Array sqrt_codes(const Call& call, const Array& codes) {
  if (size_of(codes.dtype()) == 1)
    return store_real((maximum(call.real(0, codes), 0).map(Sqrt) / scale_out(call)).map(Floor), call.output());
  const Multiplier factor = multiplier_of(std::min(scale_in(call) / (scale_out(call) * scale_out(call)), 0x1p30));
  const Array wide = (steps_in(call, codes).cast(DType::I64) * factor.fraction) >> (31 - factor.shift);
  const Array square = clip(wide, 0, UINT32_MAX).cast(DType::U32);
  Array root = square.like(0);
  for (int bit = 0x8000; bit > 0; bit /= 2) {
    const Array trial = root + bit;
    root = where(less_equal(trial * trial, square), trial, root);
  }
  return store_codes(root.cast(DType::I32), call.output());
}

Array rsqrt(const Array& x) { return 1 / x.map(Sqrt); }

/// TFLite Micro fails on a negative input, and here it counts as 0.
Array rsqrt_codes(const Call& call, const Array& codes) {
  constexpr int kMoreBits = 20;
  const Array x = steps_in(call, codes);
  const Multipliers root = inverse_square_root(x);
  const double factor = 1.0 / (std::sqrt(scale_in(call)) * scale_out(call));
  const Array y =
      rescale(rescale(x.like(1), Multipliers{root.fraction, root.shift + kMoreBits}), std::ldexp(factor, -kMoreBits));
  return store_codes(where(less(0, x), y, 1 << 30), call.output());
}

Array elu_codes(const Call& call, const Array& codes) {
  return sampled(call, codes,
                 [](const Array& x) { return where(less(x, 0), x.map(Exp).cast(DType::F32) - 1, x.cast(DType::F32)); });
}

Array hard_swish(const Array& x) { return x * hard_sigmoid(x, 1.0 / 6, 0.5); }

Array hard_swish_codes(const Call& call, const Array& codes) {
  if (size_of(codes.dtype()) > 1) return sampled(call, codes, hard_swish);
  const auto saturate = [](const Array& x) { return clip(x, INT16_MIN, INT16_MAX); };
  const auto times = [](const Array& x, Multiplier factor) {
    return (x * std::min((factor.fraction + 0x8000L) >> 16, 0x7FFFL) + 0x4000) >> 15;
  };
  const double fine = scale_in(call) / 128;
  const Multiplier out = multiplier_of(fine / scale_out(call)), gate = multiplier_of(fine / (3.0 / 32768));
  require(out.shift <= 0 && gate.shift <= 16, "the output's scale is too small for that of the input");
  const Array x = steps_in(call, codes) << 7;
  const Array slope = gate.shift > 0 ? saturate(times(saturate(x << (gate.shift - 1)), gate) << 1)
                                     : round_shift(times(x, gate), -gate.shift);
  return store_codes(round_shift(((slope + 0x8000) >> 1) * times(x, out) / 0x8000, -out.shift), call.output());
}

/// Applies an S-shaped function of a magnitude in Q4, given whether the input is negative. It saturates past Q4.
Array s_curve(const Call& call, const Array& codes, const std::function<Array(const Array&, const Array&)>& curve) {
  // From a scale of 8 on, every code saturates.
  const Multiplier factor = multiplier_of(std::ldexp(std::min(scale_in(call), 8.0), 27));
  const double radius = std::floor(std::ldexp(15, 27 - factor.shift));
  const Array x = steps_in(call, codes), scaled = rescale(x, factor);
  const Array y = curve(scaled.map(Abs), less(scaled, 0));
  return clip(where(less_equal(x, -radius), INT8_MIN, where(less(x, radius), y, INT8_MAX)), INT8_MIN, INT8_MAX)
      .cast(DType::I8);
}

/// Scales that are not the table's own, or `powers` times twice that, get a multiplier of 15 bits.
Array table_steps(const Call& call, const Array& codes, int powers) {
  const Array x = steps_in(call, codes);
  const int power = power_of(call.input(0).quantization().scale);
  if (std::abs(std::log2(scale_in(call)) - power) < 1e-3 && power >= -12 && power <= -12 + powers)
    return in_table_steps(x, power);
  double factor = scale_in(call) * 4096.0 * 3;
  int shift = 0;
  for (; factor <= 32767.0 / 2 && shift <= 30; ++shift) factor *= 2;
  require(factor < 0x1p16, "the input's scale is too large");
  return (x * std::floor(factor) + std::floor(std::ldexp(0.5, shift))) >> shift;
}

Array logistic_codes(const Call& call, const Array& codes) {
  if (codes.dtype() == DType::U8) return sampled(call, codes, scalar(Sigmoid));
  if (codes.dtype() == DType::I16) {
    require_output(call, 0x1p-15, 0);
    return logistic_16(table_steps(call, codes, 0)).cast(DType::I16);
  }
  require(call.output().quantization().zero_point == INT8_MIN, "its output must have the zero point -128");
  return s_curve(call, codes, [](const Array& size, const Array& negative) {
    const Array upper = where(equal(size, 0), fixed(0.5), reciprocal_of_one_plus(exp_of_negative(-size, 4)));
    return round_shift(where(negative, INT32_MAX - upper, upper), 23) + INT8_MIN;
  });
}

Array tanh_codes(const Call& call, const Array& codes) {
  if (codes.dtype() == DType::U8) return sampled(call, codes, scalar(Tanh));
  if (codes.dtype() == DType::I16) {
    require_output(call, 0x1p-15, 0);
    return tanh_16(table_steps(call, codes, 1)).cast(DType::I16);
  }
  return s_curve(call, codes, [](const Array& size, const Array& negative) {
    const Array upper = saturating_shift(twice_reciprocal_of_one_plus(exp_of_negative(-size, 5)) - fixed(1, 2), 2);
    return where(equal(size, 0), 0, round_shift(where(negative, -upper, upper), 24));
  });
}

Results gelu_operator(const Call& call) {
  return apply(call, call.options<flat::Gelu>().approximate() ? gelu_by_tanh : gelu);
}

Array quantize_channels(const Array& x, const TensorDef& output) {
  std::vector<double> scales(output.scales.size());
  for (size_t channel = 0; channel < scales.size(); ++channel) scales[channel] = output.quantization(channel).scale;
  require_rank(x, static_cast<int>(output.shape.size()), "the input");
  const auto spread = [&](const Tensor& numbers) {
    return x.with(x.builder().constant(numbers)).along(output.scaled_axis, x.rank());
  };
  const Array steps =
      store_real(x / spread(tensor_of(DType::F32, scales)), {.dtype = DType::I32, .scales = {1}, .zero_points = {0}});
  const Array codes = steps + spread(Tensor::of_ints(output.zero_points)).cast(DType::I32);
  return clamp_to(codes, limits_of(output.dtype)).cast(output.dtype);
}

Results quantize(const Call& call) {
  const TensorDef& output = call.output();
  if (is_float(call.input(0).dtype) && output.scales.size() > 1) return quantize_channels(call.real(0), output);
  if (is_float(call.input(0).dtype)) return store_real(call.real(0) / scale_out(call), output);
  const double factor = scale_of(call.input(0)) / scale_of(output);
  if (factor == 1) return store_codes(steps_of(call, 0), output);
  return tabulate(call[0],
                  [&](const Array& codes) { return store_codes(rescale(steps_in(call, codes), factor), output); });
}

Results dequantize(const Call& call) {
  if (!is_float(call.input(0).dtype)) call.input(0).quantization(0);
  return call.real(0);
}

/// The range is first moved so that zero is one of its steps.
Results fake_quant(const Call& call) {
  const auto& o = call.options<flat::FakeQuant>();
  require(o.bits() >= 2 && o.bits() <= 16 && o.lowest() < o.highest(), "its range or its number of bits is impossible");
  const float first = o.narrow() ? 1 : 0, last = std::ldexp(1.0F, o.bits()) - 1;
  const float scale = (o.highest() - o.lowest()) / (last - first);
  const float zero = std::round(std::clamp(first - o.lowest() / scale, first, last)), lowest = (first - zero) * scale;
  return ((clip(call[0], lowest, (last - zero) * scale) - lowest) * (1 / scale) + 0.5).map(Floor) * scale + lowest;
}

}  // namespace

Operators activation_operators() {
  return {
      {"ABS", unary(scalar(Abs), abs_codes)},
      {"CAST", [](const Call& call) { return call[0].cast(call.output().dtype); }},
      {"CEIL", stepped(scalar(Ceil))},
      {"COS", unary(scalar(Cos))},
      {"DEQUANTIZE", dequantize},
      {"ELU", unary([](const Array& x) { return elu(x, 1); }, elu_codes)},
      {"EXP", unary(scalar(Exp))},
      {"FAKE_QUANT", fake_quant},
      {"FLOOR", stepped(scalar(Floor))},
      {"GELU", gelu_operator},
      {"HARD_SWISH", unary(hard_swish, hard_swish_codes)},
      {"LEAKY_RELU", leaky_relu_operator},
      {"LOG", unary(scalar(Log), log_codes)},
      {"LOGICAL_NOT", unary(scalar(Not))},
      {"LOGISTIC", unary(scalar(Sigmoid), logistic_codes)},
      {"NEG", unary(scalar(Neg))},
      {"QUANTIZE", quantize},
      {"RELU", rectifier(Fused::Relu)},
      {"RELU6", rectifier(Fused::Relu6)},
      {"RELU_0_TO_1", unary([](const Array& x) { return clip(x, 0, 1); }, relu_to_one_codes)},
      {"RELU_N1_TO_1", rectifier(Fused::ReluToOne)},
      {"ROUND", stepped(scalar(Round))},
      {"RSQRT", unary(rsqrt, rsqrt_codes)},
      {"SIGN", stepped(sign)},
      {"SIN", unary(scalar(Sin))},
      {"SQRT", unary(scalar(Sqrt), sqrt_codes)},
      {"SQUARE", unary([](const Array& x) { return x * x; })},
      {"TANH", unary(scalar(Tanh), tanh_codes)},
  };
}

}  // namespace ingot::frontend::tflite
