// A recurrent layer that is given one step at a time becomes straight-line code, which fuses with its neighbours.
#include "ir/evaluate.h"
#include "passes/graph/rewrite.h"

namespace ingot {
namespace {

Values splice(Builder& b, Region& region, const Values& arguments) {
  std::unordered_map<Value, Value> replacements;
  for (size_t k = 0; k < arguments.size(); ++k) replacements[region.arguments[k].get()] = arguments[k];
  replace_uses(region, replacements);
  for (auto& node : std::exchange(region.nodes, {})) b.region().nodes.push_back(std::move(node));
  return region.results;
}

}  // namespace

void inline_regions(Graph& graph) {
  Constants constants;
  rewrite(graph, [&](Builder& b, Node& node) -> Values {
    if (node.op == Op::If) {
      const std::optional<Tensor> condition = constants.affordable_value_of(node.inputs[0]);
      return condition ? splice(b, node.regions[condition->as_int() != 0 ? 0 : 1], {}) : Values{};
    }
    if (node.op != Op::Loop || node.conditional || node.extents[0] != 1) return {};
    Values results = splice(b, node.regions[0], node.inputs);
    for (size_t k = node.inputs.size(); k < results.size(); ++k)
      results[k] = b.reshape(results[k], node.result(k)->shape);
    return results;
  });
}

}  // namespace ingot
