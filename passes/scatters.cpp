#include "passes/scatters.h"

#include <algorithm>
#include <ranges>

#include "ir/kernel.h"
#include "ir/uses.h"

namespace ingot {
namespace {

void find_last_readers(const Region& region, const std::unordered_set<const Node*>& dead,
                       std::unordered_set<const Node*>& found) {
  std::unordered_set<Value> own, needed(region.results.begin(), region.results.end());
  for (const auto& argument : region.arguments) own.insert(argument.get());
  for (const auto& node : region.nodes) std::ranges::copy(node->result_values(), std::inserter(own, own.end()));
  for (const auto& node : std::views::reverse(region.nodes)) {
    if (dead.contains(node.get())) continue;
    const Values reads = values_read(*node);
    if (node->op == Op::Scatter && own.contains(reads[0]) && !needed.contains(reads[0]) &&
        std::ranges::count(reads, reads[0]) == 1)
      found.insert(node.get());
    needed.insert(reads.begin(), reads.end());
    for (const Region& inner : node->regions) find_last_readers(inner, dead, found);
  }
}

}  // namespace

bool writes_a_block(const Node& scatter) {
  if (scatter.scalar != ScalarOp::Replace || !scatter.extents.empty()) return false;
  return std::ranges::all_of(make_axes('i', scatter.inputs[1]->shape), [&](const Axis& axis) {
    return std::ranges::any_of(scatter.accesses[0].index,
                               [&](const IndexExpr& position) { return (position - axis.variable()).axes().empty(); });
  });
}

std::unordered_set<const Node*> last_readers(const Graph& graph) {
  std::unordered_set<const Node*> found;
  find_last_readers(graph.body, dead_nodes(graph), found);
  return found;
}

}  // namespace ingot
