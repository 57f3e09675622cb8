#include "frontend/onnx/operator_table.h"

#include <llvm/ADT/ArrayRef.h>

#include "frontend/onnx/custom.h"
#include "frontend/onnx/operators/microsoft.h"
#include "ir/limits.h"

namespace ingot::frontend {
namespace {

/// By name, then first opset.
using Table = std::map<std::string, std::map<int64_t, Operator>>;

struct Domain {
  int64_t newest_opset;  ///< A later one may change the meaning of any operator.
  Table operators;
};

Table table_of(std::initializer_list<Operators> families) {
  Table table;
  for (const Operators& family : families) {
    for (const Operator& entry : family) table[entry.name].emplace(entry.since, entry);
  }
  return table;
}

const Domain* find_domain(const std::string& name) {
  static const std::map<std::string, Domain> domains = {
      {"com.microsoft",
       {1, table_of({microsoft_attention_operators(), microsoft_fused_operators(), microsoft_quantized_operators()})}},
      {"",
       {29, table_of({control_operators(), conversion_operators(), microsoft_unofficial_operators(),
                      elementwise_operators(), indexing_operators(), language_operators(), layer_operators(),
                      n_gram_operators(), packing_operators(), recurrent_operators(), reduction_operators(),
                      sampling_operators(), sequence_operators(), shape_operators(), fourier_operators(),
                      random_operators(), selection_operators()})}},
      {"ai.onnx.ml", {5, table_of({ml_feature_operators(), ml_linear_operators(), ml_tree_operators()})}},
      {"ai.onnx.preview.training", {1, table_of({optimizer_operators()})}}};
  const auto found = domains.find(name);
  return found == domains.end() ? nullptr : &found->second;
}

/// For the operators that are left out on purpose.
std::string why_refused(const std::string& name) {
  if (name == "ImageDecoder") return " (decode images before calling the model)";
  if (name == "ai.onnx.ml.CastMap" || name == "ai.onnx.ml.DictVectorizer") return " (maps cannot be inputs)";
  const bool strings = name.starts_with("String") || name == "RegexFullMatch" || name == "com.microsoft.Tokenizer";
  return strings ? " (computing with strings is not supported)" : "";
}

class Survey {
 public:
  Survey(const ModelDef& model, const custom::Library* library) : model_(&model), library_(library) {
    visit(model.graph, model.opsets);
  }

  /// Node names, by operator.
  std::map<std::string, Texts> unsupported;
  std::string opset_fault;

 private:
  void visit(const GraphDef& graph, const Opsets& opsets) {
    const Nesting nested;
    for (const NodeDef& node : graph.nodes) {
      for (const GraphDef* subgraph : subgraphs_of(node)) visit(*subgraph, opsets);
      if (const FunctionDef* function = model_->function_for(node)) {
        visit(*function, node);
      } else {
        visit(node, opsets);
      }
    }
  }

  void visit(const FunctionDef& function, const NodeDef& call) {
    const auto [finished, is_new] = functions_.emplace(&function, false);
    require(is_new || finished->second, "function '", call.op_type, "' calls itself");
    if (is_new) visit(function.body, function.opsets);
    finished->second = true;
  }

  void visit(const NodeDef& node, const Opsets& opsets) {
    const std::string name = operator_name(node);
    const Domain* domain = find_domain(node.domain);
    const auto opset = opsets.find(node.domain);
    const bool is_custom = library_ != nullptr && library_->defines(name, /*is_built_in=*/false);
    if (domain == nullptr || !domain->operators.contains(node.op_type)) {
      if (!is_custom) unsupported[name + why_refused(name)].push_back(node.name);
    } else if (opset == opsets.end()) {
      opset_fault = cat("the model names no opset for node '", node.name, "' (", name, "); it is truncated or damaged");
    } else if (opset->second > domain->newest_opset) {
      opset_fault = cat("the model uses opset ", opset->second, ", but the newest that Ingot knows is ",
                        domain->newest_opset, "; export it with an older one");
    } else if (find_operator(node.domain, node.op_type, opset->second) == nullptr && !is_custom) {
      unsupported[cat(name, " in opset ", opset->second)].push_back(node.name);
    }
  }

  const ModelDef* model_;
  const custom::Library* library_;
  std::map<const FunctionDef*, bool> functions_;
};

std::string describe_uses(const std::pair<const std::string, Texts>& uses) {
  constexpr size_t kShown = 5;
  const Texts& nodes = uses.second;
  const auto quoted = [](const std::string& name) { return cat("'", name, "'"); };
  return cat("\n  ", uses.first, ": ", nodes.size() == 1 ? "node " : "nodes ",
             join(llvm::ArrayRef(nodes).take_front(kShown), ", ", quoted),
             nodes.size() > kShown ? cat(" and ", nodes.size() - kShown, " more") : "");
}

Data as_data(const Array& array) { return {array.value()}; }
Data as_data(const Arrays& arrays) { return data_of(arrays); }
Data as_data(Data data) { return data; }

}  // namespace

Data Operator::apply(NodeContext& node) const {
  return std::visit([&](auto function) { return as_data(function(node)); }, decompose);
}

const Operator* find_operator(const std::string& domain, const std::string& name, int64_t opset) {
  const Domain* found = find_domain(domain);
  if (found == nullptr || !found->operators.contains(name)) return nullptr;
  const auto& versions = found->operators.at(name);
  const auto later = versions.upper_bound(opset);
  return later == versions.begin() ? nullptr : &std::prev(later)->second;
}

Array apply_standard(NodeContext& node, const std::string& name, const Arrays& inputs, int64_t opset,
                     const std::optional<AttributeMap>& attributes) {
  const Operator* standard = find_operator("", name, opset);
  if (standard == nullptr) fail("opset ", opset, " has no ", name);
  return node.array(tensor_in(node.delegate(*standard, opset, data_of(inputs), attributes)[0], name));
}

void require_supported_operators(const ModelDef& model, const custom::Library* library) {
  const Survey survey(model, library);
  require(survey.unsupported.empty(), "unsupported operators:", join(survey.unsupported, "", describe_uses),
          custom::kHowToDefine);
  require(survey.opset_fault.empty(), survey.opset_fault);
}

}  // namespace ingot::frontend
