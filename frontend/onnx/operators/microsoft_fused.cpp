// ONNX Runtime's fused layers, activations and norms.
#include <llvm/ADT/STLExtras.h>

#include "frontend/onnx/operators/conversion.h"
#include "frontend/onnx/operators/microsoft.h"
#include "frontend/ops/activations.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/normalize.h"
#include "frontend/ops/rearrange.h"

namespace ingot::frontend {
namespace {

/// The elementwise operator that the attribute `activation` names, with these attributes of its own.
Array activate(NodeContext& node, const Array& x, const AttributeMap& attributes) {
  static const Texts known = {"Clip", "Elu",     "HardSigmoid", "HardSwish", "LeakyRelu", "Relu",
                              "Selu", "Sigmoid", "Softplus",    "Softsign",  "Tanh",      "ThresholdedRelu"};
  const std::string name = node.text("activation", "");
  if (name.empty()) return x;
  require(llvm::is_contained(known, name), "the activation '", name, "' is not supported");
  return apply_standard(node, name, {x}, name == "Clip" ? 6 : 14, attributes);
}

/// A layer's input and weights, and its bias if it has one.
Arrays layer_operands(NodeContext& node, const Array& x, const Array& weights) {
  return node.has_input(2) ? Arrays{x, weights, node.input(2)} : Arrays{x, weights};
}

Array fused_conv(NodeContext& node) {
  const Texts names = node.text("activation", "") == "Clip" ? Texts{"min", "max"} : Texts{"alpha", "beta"};
  const Reals values = node.attribute<Reals>("activation_params").value_or(Reals{});
  require(values.size() <= names.size(), "attribute 'activation_params' has too many entries");
  AttributeMap attributes;
  for (const auto& [name, value] : llvm::zip(names, values)) attributes[name] = value;
  const Array y = apply_standard(node, "Conv", layer_operands(node, node.input(0), node.input(1)));
  return activate(node, plus_input(node, y, 3), attributes);
}

Array fused_gemm(NodeContext& node) {
  AttributeMap attributes;
  for (const char* name : {"alpha", "beta", "gamma"}) {
    if (const auto value = node.attribute<double>(cat("activation_", name))) attributes[name] = *value;
  }
  return activate(node, apply_standard(node, "Gemm", layer_operands(node, node.input(0), node.input(1))), attributes);
}

Array fused_matmul(NodeContext& node) {
  const auto operand = [&](int position, const char* side) {
    Array x = node.input(position);
    if (node.flag(cat("transBatch", side))) x = x.move_axis(0, resolve_axis(-2, x.rank()));
    return node.flag(cat("trans", side)) && x.rank() > 1 ? x.move_axis(x.rank() - 2, x.rank() - 1) : x;
  };
  const Array a = operand(0, "A");
  return matmul(a, operand(1, "B")) * node.real("alpha", 1);
}

Array nhwc_conv(NodeContext& node) {
  const Array weights = node.input(1).move_axis(node.input(1).rank() - 1, 1);
  return with_channels_first(node.input(0), true, [&](const Array& x) {
    return apply_standard(node, "Conv", layer_operands(node, x, weights));
  });
}

Array nhwc_max_pool(NodeContext& node) {
  return with_channels_first(node.input(0), true, [&](const Array& x) { return apply_standard(node, "MaxPool", {x}); });
}

Array quick_gelu(NodeContext& node) {
  return apply_standard(node, "Swish", {node.input(0)}, 24, {{{"alpha", node.real("alpha", 1.702)}}});
}

Array bias_split_gelu(NodeContext& node) {
  const Array x = node.input(0) + node.input(1);
  const Arrays halves = split(x, x.rank() - 1, Shape(2, exact_div(x.size(-1), 2, "the hidden size")));
  return halves[0] * gelu(halves[1]);
}

Array inverse_root_mean_square(const Array& x, const Ints& axes, double epsilon) {
  return inverse_deviation((x * x).mean(axes), epsilon);
}

Arrays simplified_layer_normalization(NodeContext& node) {
  const Array x = node.input(0);
  const DType stash = node.dtype("stash_type", DType::F32);
  const Array inverse =
      inverse_root_mean_square(x, axis_range(node.axis(x.rank(), -1), x.rank()), node.real("epsilon", 1e-5));
  return {(x * inverse).cast(node.input(1).dtype()) * node.input(1), inverse.cast(stash)};
}

Arrays skip_layer_normalization(NodeContext& node) {
  const Array sum = plus_input(node, node.input(0) + node.input(1), 4);
  const Moments of_sum = moments(sum, {sum.rank() - 1});
  const Array inverse = inverse_deviation(of_sum.variance, node.real("epsilon", 1e-12));
  return {plus_input(node, of_sum.centred * inverse * node.input(2), 3), of_sum.mean.cast(DType::F32),
          inverse.cast(DType::F32), sum};
}

Arrays skip_simplified_layer_normalization(NodeContext& node) {
  const Array sum = plus_input(node, node.input(0) + node.input(1), 3);
  const Array inverse = inverse_root_mean_square(sum, {sum.rank() - 1}, node.real("epsilon", 1e-12));
  const Array statistic = inverse.cast(DType::F32);
  return {sum * inverse * node.input(2), statistic.like(0).broadcast(inverse.shape()), statistic, sum};
}

/// `table` gives the inputs from 2 to 6 as real numbers.
Arrays embed(NodeContext& node, const std::optional<Array>& positions, const std::function<Array(int)>& table) {
  const Array ids = node.input(0);
  require_rank(ids, 2, "the tensor of tokens");
  Array sum = take(table(2), ids, 0);
  sum = sum + take(table(3), positions ? *positions : ids.positions(1, DType::I32), 0);
  if (node.has_input(1) || node.has_input(4)) sum = sum + take(table(4), node.input(1), 0);
  const Array scaled = standardize(sum, {2}, node.real("epsilon", 1e-12)) * table(5);
  const Array mask = node.has_input(7) ? node.input(7) : ids.like(0).broadcast(ids.shape());
  return {scaled + table(6), equal(mask, 1).cast(DType::I32).sum({1}, /*keep_axes=*/false), sum};
}

Arrays embed_layer_normalization(NodeContext& node) {
  node.ignore("mask_index_type");  // It only says whether the second output is needed.
  return embed(node, node.optional_input(8), [&](int position) { return node.input(position); });
}

Arrays qembed_layer_normalization(NodeContext& node) {
  return embed(node, std::nullopt, [&](int position) {
    return Quantized{node.input(position), scale_input(node, position + 6), one_number(node, position + 11)}.real();
  });
}

Array normalize_groups(NodeContext& node, const Array& x) {
  const AttributeMap attributes = {{"num_groups", node.integer("groups")}, {"epsilon", node.real("epsilon", 1e-5)}};
  const Array y = with_channels_first(x, node.flag("channels_last", true), [&](const Array& image) {
    return apply_standard(node, "GroupNormalization", {image, node.input(1), node.input(2)}, 21, attributes);
  });
  const int64_t activation = node.integer("activation");
  require(activation == 0 || activation == 1, "attribute 'activation' is ", activation);
  return activation == 1 ? y * y.map(ScalarOp::Sigmoid) : y;
}

Arrays skip_group_norm(NodeContext& node) {
  require(node.flag("channels_last", true), "it is supported only with the channels last");
  const Array x = node.input(0), skip = node.input(3);
  const Array sum = plus_input(node, x + (skip.rank() == 2 ? skip.unsqueeze(1).unsqueeze(1) : skip), 4);
  return {normalize_groups(node, sum), sum};
}

}  // namespace

Array with_channels_first(const Array& x, bool channels_last, const std::function<Array(const Array&)>& apply) {
  return channels_last ? apply(x.move_axis(x.rank() - 1, 1)).move_axis(1, x.rank() - 1) : apply(x);
}

Array plus_input(NodeContext& node, const Array& x, int position) {
  if (!node.has_input(position)) return x;
  const Array sum = x + node.input(position);
  require(sum.shape() == x.shape(), "input ", position, " does not broadcast to ", *x.value());
  return sum;
}

void require_off(NodeContext& node, const std::string& name) {
  require(!node.flag(name), "attribute '", name, "' is not supported");
}

Operators microsoft_fused_operators() {
  return {
      {"BiasAdd", 1, [](NodeContext& node) { return plus_input(node, node.input(0) + node.input(1), 2); }},
      {"BiasGelu", 1, [](NodeContext& node) { return gelu(node.input(0) + node.input(1)); }},
      {"BiasSplitGelu", 1, bias_split_gelu},
      {"EmbedLayerNormalization", 1, embed_layer_normalization},
      {"FastGelu", 1, [](NodeContext& node) { return gelu_by_tanh(plus_input(node, node.input(0), 1)); }},
      {"FusedConv", 1, fused_conv},
      {"FusedGemm", 1, fused_gemm},
      {"FusedMatMul", 1, fused_matmul},
      {"Gelu", 1, [](NodeContext& node) { return gelu(node.input(0)); }},
      {"GemmFastGelu", 1,
       [](NodeContext& node) { return gelu_by_tanh(plus_input(node, matmul(node.input(0), node.input(1)), 2)); }},
      {"GroupNorm", 1, [](NodeContext& node) { return normalize_groups(node, node.input(0)); }},
      {"NhwcConv", 1, nhwc_conv},
      {"NhwcMaxPool", 1, nhwc_max_pool},
      {"QEmbedLayerNormalization", 1, qembed_layer_normalization},
      {"QuickGelu", 1, quick_gelu},
      {"SkipGroupNorm", 1, skip_group_norm},
      {"SkipLayerNormalization", 1, skip_layer_normalization},
      {"SkipSimplifiedLayerNormalization", 1, skip_simplified_layer_normalization},
      {"TransposeMatMul", 1, fused_matmul},
  };
}

Operators microsoft_unofficial_operators() {
  return {{"SimplifiedLayerNormalization", 1, simplified_layer_normalization}};
}

}  // namespace ingot::frontend
