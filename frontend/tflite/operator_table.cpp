#include "frontend/tflite/operator_table.h"

#include <llvm/ADT/SetVector.h>

#include "frontend/custom/library.h"

namespace ingot::frontend::tflite {
namespace {

Operators merged(std::initializer_list<Operators> groups) {
  Operators all;
  for (const Operators& group : groups) all.insert(group.begin(), group.end());
  return all;
}

std::string describe(const OperatorDef& op) {
  if (!op.is_custom) return op.type;
  if (op.type.starts_with("Flex")) return cat(op.type, " (a Flex operator, which needs TensorFlow itself)");
  if (op.type == "ethos-u" || op.type == "edgetpu-custom-op")
    return cat(op.type, " (code for an accelerator; give the model as it was before it was compiled for one)");
  return cat(op.type, " (a custom operator)");
}

}  // namespace

const Operator* find_operator(const OperatorDef& op) {
  static const Operators builtin =
      merged({activation_operators(), arithmetic_operators(), control_operators(), fourier_operators(),
              indexing_operators(), layer_operators(), recurrent_operators(), reduction_operators(), resize_operators(),
              shape_operators(), softmax_operators()});
  static const Operators custom =
      merged({compression_operators(), detection_operators(), signal_operators(), stream_operators()});
  const Operators& table = op.is_custom ? custom : builtin;
  return table.contains(op.type) ? &table.at(op.type) : nullptr;
}

void require_supported_operators(const ModelDef& model, int64_t subgraph, const custom::Library* library) {
  llvm::SetVector<int64_t> reached;
  reached.insert(subgraph);
  Names missing;
  for (size_t k = 0; k < reached.size(); ++k) {
    for (const OperatorDef& op : model.subgraphs[reached[k]].operators) {
      reached.insert(op.subgraphs.begin(), op.subgraphs.end());
      const bool is_custom = library != nullptr && library->defines(op.type, /*is_built_in=*/false);
      if (find_operator(op) == nullptr && !is_custom) missing.insert(describe(op));
    }
  }
  require(missing.empty(), "unsupported operators:\n  ", join(missing, "\n  "), frontend::custom::kHowToDefine);
}

}  // namespace ingot::frontend::tflite
