#include "frontend/onnx/labels.h"

#include <llvm/ADT/STLExtras.h>

namespace ingot::frontend {

Value with_labels(Importer& importer, Value x, const Labels& labels) {
  const Value copy = importer.builder.view(x, x->shape, {axes_of(x->shape)});
  importer.labels[copy] = labels;
  return copy;
}

const Labels* labels_of(const Importer& importer, const Datum& datum) {
  const Value* tensor = std::get_if<Value>(&datum);
  const auto found = importer.labels.find(tensor != nullptr ? *tensor : nullptr);
  return found == importer.labels.end() ? nullptr : &found->second;
}

const Labels* labels_through(const Importer& importer, const NodeDef& node, const Data& inputs) {
  static const Names movers = {"ArrayFeatureExtractor",
                               "Concat",
                               "Flatten",
                               "Gather",
                               "GatherElements",
                               "Identity",
                               "Reshape",
                               "Slice",
                               "Squeeze",
                               "Transpose",
                               "Unsqueeze"};
  if (llvm::none_of(inputs, [&](const Datum& input) { return labels_of(importer, input) != nullptr; })) return nullptr;
  const Labels* first = labels_of(importer, inputs[0]);
  require(first == nullptr || !first->of_columns || node.op_type == "Identity",
          "the maps that ZipMap makes can only be outputs of the model");
  if (node.op_type == "LabelEncoder" || node.op_type == "CategoryMapper") return nullptr;  // These look into the table.
  require(first != nullptr && movers.contains(node.op_type), "computing with strings is not supported");
  for (const Datum& input : llvm::drop_begin(inputs)) {
    const Labels* other = labels_of(importer, input);
    require(node.op_type == "Concat" ? other != nullptr && *other == *first : other == nullptr,
            "strings can be joined only to strings from the same table");
  }
  return first;
}

}  // namespace ingot::frontend
