#include "passes/graph/rewrite.h"

#include <algorithm>

#include "passes/lineage.h"
#include "passes/rewrites.h"

namespace ingot {
namespace {

using Replacements = std::unordered_map<Value, Value>;

void replace(Values& values, const Replacements& replacements) {
  for (Value& value : values) {
    if (const auto found = replacements.find(value); found != replacements.end()) value = found->second;
  }
}

// A rule may also change the node's operands, and keep the node.
Values offer(const Rule& rule, Builder& b, Node& node) {
  if (!rewrites_are_limited()) return rule(b, node);
  const Values operands = node.inputs;
  Values values = rule(b, node);
  if (values.empty() && operands == node.inputs) return values;
  std::vector<std::string> sources = node.sources;
  add_sources(sources, b.sources);
  admit_rewrite(cat("replaces `", node.op == Op::Map ? info(node.scalar).name : name_of(node.op), "`"), sources);
  return values;
}

// An axis of no positions has no variable, so a rule would take it for one that the operands do not follow.
bool sums_into_nothing(const Node& node) {
  return (node.op == Op::Contract || node.op == Op::Reduce) && max_elements(node.result()->shape) == 0;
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
    const Values values = may_rewrite() && !sums_into_nothing(*node) ? offer(rule, b, *node) : Values{};
    for (size_t k = 0; k < values.size(); ++k) {
      require(Type(*values[k]) == *node->result(k), "internal error: a pass made ", *values[k], " of ",
              *node->result(k));
      replacements[node->result(k)] = values[k];
      if (Lineage* lineage = Lineage::current()) lineage->replaced(node->result(k), values[k]);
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
  if (Lineage* lineage = Lineage::current()) lineage->pruned(graph);
}

void replace_uses(Region& region, const Replacements& replacements) {
  for (const auto& node : region.nodes) {
    replace(node->inputs, replacements);
    for (Region& inner : node->regions) replace_uses(inner, replacements);
  }
  replace(region.results, replacements);
}

}  // namespace ingot
