// Arithmetic, logic and activations.
#include <limits>

#include "frontend/onnx/operator_table.h"
#include "frontend/ops/activations.h"

namespace ingot::frontend {
namespace {

using enum ScalarOp;

/// Before opset 7, the second operand lines up with the first from an axis of the node's choosing.
std::pair<Array, Array> two_operands(NodeContext& node) {
  const Array a = node.input(0);
  const Array b = node.input(1);
  if (node.opset() >= 7 || !node.flag("broadcast") || !node.attribute<int64_t>("axis")) return {a, b};
  return {a, b.along(node.axis(a.rank()), a.rank())};
}

template <ScalarOp op>
Array unary(NodeContext& node) {
  return node.input(0).map(op);
}

template <Array (*function)(const Array&)>
Array plain(NodeContext& node) {
  return function(node.input(0));
}

template <ScalarOp op, bool swapped = false>
Array binary(NodeContext& node) {
  const auto [a, b] = two_operands(node);
  return swapped ? combine(op, b, a) : combine(op, a, b);
}

template <ScalarOp op>
Array variadic(NodeContext& node) {
  Array result = node.input(0);
  for (int position = 1; position < node.input_count(); ++position) result = combine(op, result, node.input(position));
  return result;
}

Array onnx_pow(NodeContext& node) {
  const auto [base, exponent] = two_operands(node);
  return power(base, exponent);
}

Array onnx_mod(NodeContext& node) {
  if (node.flag("fmod")) return binary<Rem>(node);
  const Array y = binary<Mod>(node);
  return is_float(y.dtype()) ? where(equal(y, 0), where(less(node.input(1), 0), y.like(-0.0), 0), y) : y;
}

Array bit_shift(NodeContext& node) {
  node.text("direction");  // It has no default.
  return node.choice("direction", {"LEFT", "RIGHT"}) == 0 ? binary<ShiftLeft>(node) : binary<ShiftRight>(node);
}

Array is_inf(NodeContext& node) {
  const Array x = node.input(0);
  const auto detects = [&](const char* side, double infinity) {
    return node.flag(side, true) ? equal(x, infinity) : less(x, x);
  };
  const Array negative = detects("detect_negative", -kInfinity);
  return negative | detects("detect_positive", kInfinity);
}

Array clip_by_attributes(NodeContext& node) {
  const double largest = std::numeric_limits<float>::max();
  return clip(node.input(0), node.real("min", -largest), node.real("max", largest));
}

Array clip_by_inputs(NodeContext& node) {
  Array x = node.input(0);
  if (node.has_input(1)) x = clip_below(x, node.input(1).reshape({}));
  if (node.has_input(2)) x = clip_above(x, node.input(2).reshape({}));
  return x;
}

Array prelu(NodeContext& node) {
  const Array x = node.input(0);
  const Array slope = node.input(1);
  const bool per_channel = node.opset() < 7 && slope.rank() == 1 && x.rank() > 1;
  return leaky_relu(x, per_channel ? slope.along(1, x.rank()) : slope);
}

Array selu(NodeContext& node) {
  return elu(node.input(0), node.real("alpha", 1.6732632423543772)) * node.real("gamma", 1.0507009873554805);
}

Array celu(NodeContext& node) {
  const Array x = node.input(0);
  const double alpha = node.real("alpha", 1);
  return where(less(x, 0), (x / alpha).map(Expm1) * alpha, x);
}

Array shrink(NodeContext& node) {
  const Array input = node.input(0);
  const Array x = is_float(input.dtype()) ? input : input.cast(DType::F64);
  const double bias = node.real("bias", 0);
  const double threshold = node.real("lambd", 0.5);
  return where(less(x, -threshold), x + bias, where(less(threshold, x), x - bias, 0)).cast(input.dtype());
}

Array onnx_gelu(NodeContext& node) {
  return node.choice("approximate", {"none", "tanh"}) == 0 ? gelu(node.input(0)) : gelu_by_tanh(node.input(0));
}

Array onnx_hard_sigmoid(NodeContext& node) {
  return hard_sigmoid(node.input(0), node.real("alpha", 0.2), node.real("beta", 0.5));
}

Array swish(NodeContext& node) {
  const Array x = node.input(0);
  return x * (x * node.real("alpha", 1)).map(Sigmoid);
}

}  // namespace

Operators elementwise_operators() {
  return {
      {"Abs", 1, unary<Abs>},
      {"Acos", 7, unary<Acos>},
      {"Acosh", 9, unary<Acosh>},
      {"Add", 1, binary<Add>},
      {"And", 1, binary<And>},
      {"Asin", 7, unary<Asin>},
      {"Asinh", 9, unary<Asinh>},
      {"Atan", 7, unary<Atan>},
      {"Atanh", 9, unary<Atanh>},
      {"BitShift", 11, bit_shift},
      {"BitwiseAnd", 18, binary<And>},
      {"BitwiseNot", 18, unary<Not>},
      {"BitwiseOr", 18, binary<Or>},
      {"BitwiseXor", 18, binary<Xor>},
      {"Ceil", 1, unary<Ceil>},
      {"Celu", 12, celu},
      {"Clip", 1, clip_by_attributes},
      {"Clip", 11, clip_by_inputs},
      {"Cos", 7, unary<Cos>},
      {"Cosh", 9, unary<Cosh>},
      {"Div", 1, binary<Div>},
      {"Elu", 1, [](NodeContext& node) { return elu(node.input(0), node.real("alpha", 1)); }},
      {"Equal", 1, binary<Equal>},
      {"Erf", 9, unary<Erf>},
      {"Exp", 1, unary<Exp>},
      {"Expm1", 29, unary<Expm1>},
      {"Floor", 1, unary<Floor>},
      {"Gelu", 20, onnx_gelu},
      {"Greater", 1, binary<Less, true>},
      {"GreaterOrEqual", 12, binary<LessEqual, true>},
      {"HardSigmoid", 1, onnx_hard_sigmoid},
      {"HardSwish", 14, [](NodeContext& node) { return node.input(0) * hard_sigmoid(node.input(0), 1.0 / 6, 0.5); }},
      {"IsInf", 10, is_inf},
      {"IsNaN", 9, plain<is_nan>},
      {"LeakyRelu", 1, [](NodeContext& node) { return leaky_relu(node.input(0), node.real("alpha", 0.01)); }},
      {"Less", 1, binary<Less>},
      {"LessOrEqual", 12, binary<LessEqual>},
      {"Log", 1, unary<Log>},
      {"Log1p", 29, unary<Log1p>},
      {"Max", 1, variadic<Max>},
      {"Mean", 1, [](NodeContext& node) { return variadic<Add>(node) / node.input_count(); }},
      {"Min", 1, variadic<Min>},
      {"Mish", 18, plain<mish>},
      {"Mod", 10, onnx_mod},
      {"Mul", 1, binary<Mul>},
      {"Neg", 1, unary<Neg>},
      {"Not", 1, unary<Not>},
      {"Or", 1, binary<Or>},
      {"PRelu", 1, prelu},
      {"Pow", 1, onnx_pow},
      {"Reciprocal", 1, [](NodeContext& node) { return 1 / node.input(0); }},
      {"Relu", 1, plain<relu>},
      {"Round", 11, unary<Round>},
      {"Selu", 1, selu},
      {"Shrink", 9, shrink},
      {"Sigmoid", 1, unary<Sigmoid>},
      {"Sign", 9, plain<sign>},
      {"Sin", 7, unary<Sin>},
      {"Sinh", 9, unary<Sinh>},
      {"Softplus", 1, plain<softplus>},
      {"Softsign", 1, plain<softsign>},
      {"Sqrt", 1, unary<Sqrt>},
      {"Sub", 1, binary<Sub>},
      {"Sum", 1, variadic<Add>},
      {"Swish", 24, swish},
      {"Tan", 7, unary<Tan>},
      {"Tanh", 1, unary<Tanh>},
      {"ThresholdedRelu", 10, [](NodeContext& node) { return thresholded_relu(node.input(0), node.real("alpha", 1)); }},
      {"Where", 9, [](NodeContext& node) { return where(node.input(0), node.input(1), node.input(2)); }},
      {"Xor", 1, binary<Xor>},
  };
}

}  // namespace ingot::frontend
