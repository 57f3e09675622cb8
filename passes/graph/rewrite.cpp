#include "passes/graph/rewrite.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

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

/// What the graph's own nodes read before a pass, from which it can tell afterwards which were dead already.
class Reads {
 public:
  explicit Reads(const Region& body) : results_(body.results) {}

  void add(const Node& node) {
    nodes_.emplace_back(&node, values_.size());
    llvm::append_range(values_, values_read(node));
  }

  std::unordered_set<const Node*> dead() const {
    llvm::DenseSet<Value> needed(results_.begin(), results_.end());
    std::unordered_set<const Node*> found;
    llvm::ArrayRef<Value> rest = values_;
    for (const auto& [node, first] : llvm::reverse(nodes_)) {
      const auto is_needed = [&](const auto& result) { return needed.contains(result.get()); };
      if (node->op == Op::Symbol || llvm::any_of(node->results, is_needed)) {
        needed.insert(rest.begin() + first, rest.end());
      } else {
        found.insert(node);
      }
      rest = rest.take_front(first);
    }
    return found;
  }

 private:
  Values results_, values_;
  std::vector<std::pair<const Node*, size_t>> nodes_;  // Each with its first position in `values_`.
};

struct Progress {
  Reads reads;
  Replacements replacements;
  Region replaced;  // Rules remember nodes by address, so none is freed before the end.
  bool changed = false;
};

// A rule may also change the node's operands, and keep the node.
Values offer(const Rule& rule, Builder& b, Node& node, Progress& progress) {
  const Values operands = node.inputs;
  const size_t nodes = b.region().nodes.size();
  Values values = rule(b, node);
  const bool fired = !values.empty() || operands != node.inputs;
  progress.changed = progress.changed || fired || b.region().nodes.size() != nodes;
  if (!fired || !rewrites_are_limited()) return values;
  std::vector<std::string> sources = node.sources;
  add_sources(sources, b.sources);
  admit_rewrite(cat("replaces `", node.op == Op::Map ? info(node.scalar).name : name_of(node.op), "`"), sources);
  return values;
}

// An axis of no positions has no variable, so a rule would take it for one that the operands do not follow.
bool sums_into_nothing(const Node& node) {
  return (node.op == Op::Contract || node.op == Op::Reduce) && max_elements(node.result()->shape) == 0;
}

void rewrite_region(Builder& b, const Rule& rule, Progress& progress, bool outermost) {
  Replacements& replacements = progress.replacements;
  Region& region = b.region();
  for (auto& node : std::exchange(region.nodes, {})) {
    if (outermost) progress.reads.add(*node);
    replace(node->inputs, replacements);
    for (Region& inner : node->regions) {
      Builder inner_builder(inner, b);
      rewrite_region(inner_builder, rule, progress, false);
    }
    b.sources = node->sources;
    const Values values = may_rewrite() && !sums_into_nothing(*node) ? offer(rule, b, *node, progress) : Values{};
    for (size_t k = 0; k < values.size(); ++k) {
      require(Type(*values[k]) == *node->result(k), "internal error: a pass made ", *values[k], " of ",
              *node->result(k));
      replacements[node->result(k)] = values[k];
      if (Lineage* lineage = Lineage::current()) lineage->replaced(node->result(k), values[k]);
    }
    (values.empty() ? region : progress.replaced).nodes.push_back(std::move(node));
  }
  replace(region.results, replacements);
}

}  // namespace

void rewrite(Graph& graph, const Rule& rule) {
  Progress progress{Reads(graph.body)};
  Builder b(graph.body);
  rewrite_region(b, rule, progress, true);
  // Most passes find nothing to do, and each walk over a large graph misses the caches.
  if (!progress.changed) return;
  // What was dead already is left to the pass that is named for it.
  const std::unordered_set<const Node*> dead_before = progress.reads.dead();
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
