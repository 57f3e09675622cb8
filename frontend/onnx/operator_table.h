// Finds an operator's decomposition by domain, name and opset.
#pragma once

#include "frontend/onnx/node_context.h"

namespace ingot::frontend {

struct Operator {
  const char* name;
  int since;  ///< Its first opset. It holds until another entry of the same name takes over.
  std::variant<Array (*)(NodeContext&), Arrays (*)(NodeContext&), Data (*)(NodeContext&)> decompose;

  Data apply(NodeContext& node) const;
};
using Operators = std::vector<Operator>;

// Each file of onnx/operators lists its own.
Operators control_operators();
Operators conversion_operators();
Operators elementwise_operators();
Operators fourier_operators();
Operators indexing_operators();
Operators language_operators();
Operators layer_operators();
Operators ml_feature_operators();
Operators ml_linear_operators();
Operators ml_tree_operators();
Operators n_gram_operators();
Operators optimizer_operators();
Operators packing_operators();
Operators random_operators();
Operators recurrent_operators();
Operators reduction_operators();
Operators sampling_operators();
Operators selection_operators();
Operators sequence_operators();
Operators shape_operators();

/// Whether some node may need a seed.
bool may_draw(const ModelDef& model);
/// Null if there is none.
const Operator* find_operator(const std::string& domain, const std::string& name, int64_t opset);
/// The first output of `node.delegate` for an operator of ai.onnx.
Array apply_standard(NodeContext& node, const std::string& name, const Arrays& inputs, int64_t opset = 18,
                     const std::optional<AttributeMap>& attributes = {});
/// Throws one Error that lists every operator without a decomposition, in subgraphs and functions too.
void require_supported_operators(const ModelDef& model, const custom::Library* library);

}  // namespace ingot::frontend
