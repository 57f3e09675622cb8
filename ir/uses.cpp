#include "ir/uses.h"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <ranges>

namespace ingot {
namespace {

void find_dead(const Region& region, llvm::DenseSet<Value>& needed, std::unordered_set<const Node*>& dead) {
  needed.insert(region.results.begin(), region.results.end());
  for (const auto& node : std::views::reverse(region.nodes)) {
    if (node->op != Op::Symbol &&
        std::ranges::none_of(node->results, [&](auto& r) { return needed.contains(r.get()); })) {
      dead.insert(node.get());
      continue;
    }
    needed.insert(node->inputs.begin(), node->inputs.end());
    for (const Region& inner : node->regions) find_dead(inner, needed, dead);
  }
}

}  // namespace

Values values_read(const Node& node) {
  Values values = node.inputs;
  for (const Region& region : node.regions) {
    for (const auto& inner : region.nodes) std::ranges::copy(values_read(*inner), std::back_inserter(values));
    std::ranges::copy(region.results, std::back_inserter(values));
  }
  return values;
}

Values outer_values(const Node& node) {
  std::unordered_set<Value> seen;
  const auto skip_arguments = [&](const Node& owner) {
    for (const Region& region : owner.regions) {
      for (const auto& argument : region.arguments) seen.insert(argument.get());
    }
  };
  skip_arguments(node);
  for (const Region& region : node.regions) {
    for_each_node(region, [&](const Node& inner) {
      skip_arguments(inner);
      for (const Value result : inner.result_values()) seen.insert(result);
    });
  }
  Values values = values_read(node);
  std::erase_if(values, [&](Value value) { return !seen.insert(value).second; });
  return values;
}

std::unordered_set<const Node*> dead_nodes(const Graph& graph) {
  llvm::DenseSet<Value> needed(graph.body.nodes.size());
  std::unordered_set<const Node*> dead;
  find_dead(graph.body, needed, dead);
  return dead;
}

void erase_nodes(Region& region, const std::unordered_set<const Node*>& nodes) {
  std::erase_if(region.nodes, [&](const auto& node) { return nodes.contains(node.get()); });
  for (const auto& node : region.nodes) {
    for (Region& inner : node->regions) erase_nodes(inner, nodes);
  }
}

}  // namespace ingot
