// Casts, and the operators that quantize or work on quantized numbers.
#include "frontend/onnx/operators/conversion.h"

#include "frontend/ops/activations.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/rearrange.h"

namespace ingot::frontend {
namespace {

bool is_8_bit_float(DType dtype) { return is_float(dtype) && bit_width(dtype) == 8; }

bool saturates(NodeContext& node) { return node.opset() < 19 || node.flag("saturate", true); }

/// Before opset 24, saturation turns an infinity into NaN in the formats that have one zero.
Array keep_infinity(const Array& x, const Array& saturated) {
  const DType to = saturated.dtype();
  if (!is_float(x.dtype()) || (to != DType::F8E4M3FNUZ && to != DType::F8E5M2FNUZ)) return saturated;
  return where(equal(widen(x).map(ScalarOp::Abs), kInfinity), kInfinity, saturated);
}

Array cast_to(NodeContext& node, DType to) {
  const Array x = node.input(0);
  const bool clips = saturates(node);
  const auto rounding =
      node.opset() < 24 ? PowerRounding::Up : node.choice<PowerRounding>("round_mode", {"up", "down", "nearest"});
  if (to == x.dtype() && to != DType::F8E5M2) return x;
  if (to == DType::F8E8M0) return to_power_of_two(x, rounding, clips);
  if (is_8_bit_float(to) && clips) return node.opset() < 24 ? keep_infinity(x, saturate(x, to)) : saturate(x, to);
  // A float out of range is undefined. ONNX's test data has it wrap.
  if (is_integer(to) && is_narrow(to) && is_float(x.dtype())) return x.cast(DType::I32).cast(to);
  return x.cast(to);
}

Array bit_cast(NodeContext& node) {
  const Array x = node.input(0);
  const DType to = node.dtype("to");
  require(bit_width(to) == bit_width(x.dtype()), "cannot read ", x.dtype(), " as ", to, ", which has another width");
  const auto read_as = [](const Array& y, DType dtype) { return y.with(y.builder().bit_cast(y.value(), dtype)); };
  if (to == x.dtype()) return x;
  if (to == DType::Bool || (is_integer(to) && is_narrow(to))) return read_as(x, storage_of(x.dtype())).cast(to);
  return read_as(x.dtype() == DType::I4 ? x.cast(DType::U4) : x, to);
}

/// A scale or zero point, for the whole tensor, one axis or blocks of one axis, in a shape that broadcasts against it.
std::optional<Array> quantization_parameter(NodeContext& node, int position) {
  const int64_t named_axis = node.opset() >= 13 ? node.integer("axis", 1) : 1;
  const int64_t block = node.opset() >= 21 ? node.integer("block_size", 0) : 0;
  if (!node.has_input(position)) return std::nullopt;
  const Array x = node.input(0);
  const Array parameter = node.input(position);
  if (element_count(parameter.shape()) == 1) return parameter.reshape({});
  const int axis = resolve_axis(named_axis, x.rank());
  const Array spread = block == 0 ? parameter : repeat(parameter, axis, block, x.size(axis));
  require_shape(spread, block == 0 ? Shape{x.size(axis)} : x.shape(), "the scale or zero point");
  return block == 0 ? spread.along(axis, x.rank()) : spread;
}

Array quantization_scale(NodeContext& node) {
  const std::optional<Array> scale = quantization_parameter(node, 1);
  if (!scale) fail("the scale is missing");
  return *scale;
}

/// What a scale of this type multiplies or divides in.
DType precision_of(DType scale) {
  if (scale == DType::F8E8M0) return DType::F32;
  return is_float(scale) ? scale : DType::F64;
}

Array quantize_linear(NodeContext& node) {
  const Array scale = quantization_scale(node);
  const std::optional<Array> zero_point = quantization_parameter(node, 2);
  DType to = zero_point ? zero_point->dtype() : DType::U8;
  DType precision = precision_of(scale.dtype());
  if (node.opset() >= 21) to = node.dtype("output_dtype", to);
  if (node.opset() >= 23) precision = node.dtype("precision", precision);
  require(is_integer(to) ? bit_width(to) <= 32 : is_float(to) && bit_width(to) <= 8 && to != DType::F8E8M0,
          "quantizing to ", to, " is not supported");
  require(!zero_point || zero_point->dtype() == to, "the zero point must have the output's type, ", to);
  require(is_float(precision), "the precision must be a float, not ", precision);
  const auto rounded = [&](const Array& x) { return widen(x.cast(precision)); };
  const Array x = rounded(node.input(0));
  return store_steps(rounded(x / rounded(scale)), zero_point, to, saturates(node));
}

Array dequantize_linear(NodeContext& node) {
  const Quantized x = {node.input(0), quantization_scale(node), quantization_parameter(node, 2)};
  require(is_integer(x.values.dtype()) || bit_width(x.values.dtype()) <= 8, *x.values.value(), " is not quantized");
  require(is_float(x.scale.dtype()), "the scale must be a float");
  const DType to = precision_of(x.scale.dtype());
  return x.real().cast(node.opset() >= 23 ? node.dtype("output_dtype", to) : to);
}

Arrays dynamic_quantize_linear(NodeContext& node) {
  const Quantized y = quantize_dynamically(node.input(0));
  return {y.values, y.scale, y.zero_point.value_or(y.values)};
}

/// One number, or one for each of the weights' output channels, which is then placed at `axis` of the weights' rank.
std::optional<Array> channel_parameter(NodeContext& node, int position, const Array& weights, int axis) {
  const std::optional<Array> parameter = node.optional_input(position);
  if (!parameter || element_count(parameter->shape()) == 1) return one_number(node, position);
  require_shape(*parameter, {weights.size(0)}, "the weights' scale or zero point");
  return parameter->along(axis, weights.rank());
}

/// The arguments are the positions of the inputs.
Array convolve_integers(NodeContext& node, int x_zero, int weights_at, int weights_zero,
                        const std::optional<Array>& bias) {
  const Array weights = node.input(weights_at);
  require(is_integer(node.input(0).dtype()) && is_integer(weights.dtype()), "the input and weights must be integers");
  Arrays operands = {count_steps(node.input(0), one_number(node, x_zero)),
                     count_steps(weights, channel_parameter(node, weights_zero, weights, 0))};
  if (bias) operands.push_back(*bias);
  return apply_standard(node, "Conv", operands);
}

Array qlinear_conv(NodeContext& node) {
  const Array sums = convolve_integers(node, 2, 3, 5, node.optional_input(8));
  const Array weights_scale = channel_parameter(node, 4, node.input(3), 1).value_or(node.input(4));
  return requantize(node, sums, scale_input(node, 1) * weights_scale, 6);
}

Array matmul_integer(NodeContext& node) {
  const Array a = count_steps(node.input(0), matrix_parameter(node, 2, Side::Left));
  return matmul(a, count_steps(node.input(1), matrix_parameter(node, 3, Side::Right)));
}

Array qlinear_matmul(NodeContext& node) {
  const Quantized a = quantized_matrix(node, Side::Left, 0, 1, 2);
  const Quantized b = quantized_matrix(node, Side::Right, 3, 4, 5);
  const DType working = is_float(a.values.dtype()) || is_float(b.values.dtype()) ? DType::F32 : DType::I32;
  const Array left = a.steps().cast(working);
  return requantize(node, matmul(left, b.steps().cast(working)), a.scale * b.scale, 6);
}

}  // namespace

std::optional<Array> one_number(NodeContext& node, int position) {
  const std::optional<Array> x = node.optional_input(position);
  if (!x) return std::nullopt;
  require(element_count(x->shape()) == 1, "input ", position, " is ", *x->value(), ", but must have one element");
  return x->reshape({});
}

Array scale_input(NodeContext& node, int position) {
  return widen(one_number(node, position).value_or(node.input(position)));
}

std::optional<Array> matrix_parameter(NodeContext& node, int position, Side side) {
  const std::optional<Array> given = node.optional_input(position);
  if (!given || element_count(given->shape()) == 1) return one_number(node, position);
  if (given->rank() == 1) return side == Side::Left ? given->unsqueeze(1) : *given;
  require(given->size(side == Side::Left ? -1 : -2) == 1, "input ", position, ", ", *given->value(),
          ", varies along the axis that is summed");
  return given;
}

Quantized quantized_matrix(NodeContext& node, Side side, int values, int scale, int zero_point) {
  return {node.input(values), widen(matrix_parameter(node, scale, side).value_or(node.input(scale))),
          matrix_parameter(node, zero_point, side)};
}

Array rescale(const Array& sums, const Array& scale) {
  const Array real = sums.cast(DType::F32) * scale;
  require_shape(real, sums.shape(), "the scale, once broadcast,");
  return real;
}

Array requantize(NodeContext& node, const Array& sums, const Array& scale, int position) {
  const std::optional<Array> zero_point = one_number(node, position + 1);
  const DType to = (zero_point ? *zero_point : node.input(0)).dtype();
  return store_steps(rescale(sums, scale / scale_input(node, position)), zero_point, to);
}

Operators conversion_operators() {
  return {
      {"BitCast", 26, bit_cast},
      {"Cast", 6, [](NodeContext& node) { return cast_to(node, node.dtype("to")); }},
      {"CastLike", 15, [](NodeContext& node) { return cast_to(node, node.input(1).dtype()); }},
      {"ConvInteger", 10, [](NodeContext& node) { return convolve_integers(node, 2, 1, 3, std::nullopt); }},
      {"DequantizeLinear", 10, dequantize_linear},
      {"DynamicQuantizeLinear", 11, dynamic_quantize_linear},
      {"MatMulInteger", 10, matmul_integer},
      {"QLinearConv", 10, qlinear_conv},
      {"QLinearMatMul", 10, qlinear_matmul},
      {"QuantizeLinear", 10, quantize_linear},
  };
}

}  // namespace ingot::frontend
