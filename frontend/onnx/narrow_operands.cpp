#include "frontend/onnx/narrow_operands.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace ingot::frontend {
namespace {

bool takes_narrow_types(const NodeDef& node) {
  static const auto names = llvm::split(
      "BitCast Cast CastLike CenterCropPad Compress Concat ConcatFromSequence DepthToSpace DequantizeLinear Expand "
      "EyeLike Flatten Gather GatherBlockQuantized GatherElements GatherND Identity If Loop OneHot Optional "
      "OptionalGetElement OptionalHasElement Pad QLinearMatMul QuantizeLinear Reshape ReverseSequence Scan Scatter "
      "SequenceConstruct SequenceInsert SequenceMap Shape Size Slice SpaceToDepth Split SplitToSequence Squeeze "
      "TensorScatter Tile Transpose Trilu Unsqueeze Where",
      " ");
  const bool replaces = node.op_type.starts_with("Scatter") && !node.attributes.contains("reduction");
  return replaces || llvm::is_contained(names, node.op_type);
}

std::optional<DType> dtype_in(const Datum& datum) {
  const Value* value = std::get_if<Value>(&datum);
  return value ? std::optional((*value)->dtype) : std::nullopt;
}

/// A float result has the type of the first float input, with these exceptions. Nothing leaves it as it is.
std::optional<DType> result_type(const NodeDef& node, const Data& inputs, size_t output) {
  const llvm::StringRef op = node.op_type;
  const bool states_type = node.attributes.contains("dtype") || op == "MelWeightMatrix" ||
                           (node.domain == "ai.onnx.ml" && op != "TreeEnsemble");
  const bool statistic = op.ends_with("LayerNormalization") && !op.starts_with("Embed") && (output == 1 || output == 2);
  if (states_type || statistic) return std::nullopt;
  size_t first = 0;
  if (op == "RMSNormalization" || op == "SimplifiedLayerNormalization") first = 1;
  if (op == "BatchNormalization" && output > 0) first = 3;
  if (op == "Attention" && output == 2) first = 2;
  if (op == "LinearAttention" && output > 0 && inputs.size() > 3 && dtype_in(inputs[3])) first = 3;
  for (size_t k = first; k < inputs.size(); ++k) {
    if (const std::optional<DType> dtype = dtype_in(inputs[k]); dtype && is_float(*dtype)) return dtype;
  }
  return std::nullopt;
}

}  // namespace

Data with_wide_operands(Builder& builder, const NodeDef& node, const Data& inputs,
                        const std::function<Data(const Data&)>& apply) {
  const auto holds_narrow = [](const Datum& datum) { return is_narrow(dtype_in(datum).value_or(DType::F32)); };
  if (llvm::none_of(inputs, holds_narrow) || takes_narrow_types(node)) return apply(inputs);
  Data wide = inputs;
  for (Datum& input : wide) {
    Value* value = std::get_if<Value>(&input);
    if (!value) continue;
    require(is_float((*value)->dtype) || !is_narrow((*value)->dtype), "it does not take ", (*value)->dtype);
    *value = builder.cast(*value, widened((*value)->dtype));
  }
  Data outputs = apply(wide);
  for (auto [position, output] : llvm::enumerate(outputs)) {
    const std::optional<DType> dtype = result_type(node, inputs, position);
    if (dtype && dtype_in(output) == DType::F32) output = builder.cast(std::get<Value>(output), *dtype);
  }
  return outputs;
}

}  // namespace ingot::frontend
