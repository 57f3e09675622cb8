#include "passes/rewrite.h"

#include <algorithm>

namespace ingot {
namespace {

using Replacements = std::unordered_map<Value, Value>;

void replace(Values& values, const Replacements& replacements) {
  for (Value& value : values) {
    if (const auto found = replacements.find(value); found != replacements.end()) value = found->second;
  }
}

void rewrite_region(Builder& b, const Rule& rule, Replacements& replacements, Region& replaced) {
  Region& region = b.region();
  for (auto& node : std::exchange(region.nodes, {})) {
    replace(node->inputs, replacements);
    for (Region& inner : node->regions) {
      Builder inner_builder(inner, b);
      rewrite_region(inner_builder, rule, replacements, replaced);
    }
    b.sources = node->sources;
    const Values values = rule(b, *node);
    for (size_t k = 0; k < values.size(); ++k) {
      require(Type(*values[k]) == *node->result(k), "internal error: a pass made ", *values[k], " of ",
              *node->result(k));
      replacements[node->result(k)] = values[k];
    }
    (values.empty() ? region : replaced).nodes.push_back(std::move(node));
  }
  replace(region.results, replacements);
}

}  // namespace

void rewrite(Graph& graph, const Rule& rule) {
  const std::unordered_set<const Node*> dead_before = dead_nodes(graph);
  Replacements replacements;
  Region replaced;  // Rules remember nodes by address, so none is freed before the end.
  Builder b(graph.body);
  rewrite_region(b, rule, replacements, replaced);

  // What was dead already is left to the pass that is named for it.
  const size_t outputs = graph.body.results.size();
  for (const auto& node : graph.body.nodes) {
    if (dead_before.contains(node.get()))
      std::ranges::copy(node->result_values(), std::back_inserter(graph.body.results));
  }
  const std::unordered_set<const Node*> orphans = dead_nodes(graph);
  graph.body.results.resize(outputs);
  erase_nodes(graph.body, orphans);
}

void replace_uses(Region& region, const Replacements& replacements) {
  for (const auto& node : region.nodes) {
    replace(node->inputs, replacements);
    for (Region& inner : node->regions) replace_uses(inner, replacements);
  }
  replace(region.results, replacements);
}

}  // namespace ingot
