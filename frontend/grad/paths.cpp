#include "frontend/grad/paths.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/text.h"
#include "ir/uses.h"

namespace ingot::frontend {
namespace {

bool any_in(const Values& values, const ValueSet& set) {
  return llvm::any_of(values, [&](Value value) { return set.contains(value); });
}

bool is_stepped(const Node& node) {
  using enum ScalarOp;
  return node.ties == Ties::None ||
         (node.op == Op::Map && llvm::is_contained({Floor, Ceil, Round, BitCast}, node.scalar));
}

void spread(const Region& region, ValueSet& varying);

void spread_through_loop(const Node& loop, ValueSet& varying) {
  const Region& body = loop.regions[0];
  size_t known = 0;
  do {
    known = varying.size();
    for (const auto& [argument, initial, next] : llvm::zip(body.arguments, loop.inputs, body.results)) {
      if (any_in({initial, next}, varying)) varying.insert(argument.get());
    }
    spread(body, varying);
  } while (varying.size() > known);
  for (size_t k = 0; k < loop.results.size(); ++k) {
    if (varying.contains(k < loop.inputs.size() ? body.arguments[k].get() : body.results[k]))
      varying.insert(loop.result(k));
  }
}

void spread_through_branch(const Node& branch, ValueSet& varying) {
  for (const Region& region : branch.regions) {
    spread(region, varying);
    for (const auto& [result, given] : llvm::zip(branch.results, region.results)) {
      if (varying.contains(given)) varying.insert(result.get());
    }
  }
}

void spread(const Region& region, ValueSet& varying) {
  for (const auto& node : region.nodes) {
    if (node->op == Op::Loop) spread_through_loop(*node, varying);
    if (node->op == Op::If) spread_through_branch(*node, varying);
    if (!node->regions.empty() || is_stepped(*node) || !any_in(node->inputs, varying)) continue;
    for (const Value result : node->result_values()) {
      if (is_float(result->dtype)) varying.insert(result);
    }
  }
}

std::string describe_obstacle(const Node& node) {
  const std::string step = node.op == Op::Map ? info(node.scalar).name : name_of(node.op);
  return cat("`", step, "`", node.sources.empty() ? "" : " in node " + quote(node.sources[0]),
             is_float(node.result()->dtype) ? "" : cat(", which gives ", node.result()->dtype));
}

}  // namespace

ValueSet varying_with(const Graph& graph, ValueSet sources) {
  spread(graph.body, sources);
  return sources;
}

bool has_gradient(const Graph& graph, const std::string& input) {
  const Value source = graph.input(input);
  return is_float(source->dtype) && any_in(graph.body.results, varying_with(graph, {source}));
}

void require_gradient(const Graph& graph, const std::string& input) {
  const Value source = graph.input(input);
  require(is_float(source->dtype), "--grad names the input ", quote(input), ", which is ", *source,
          "; only floats have gradients");
  if (has_gradient(graph, input)) return;
  const ValueSet varying = varying_with(graph, {source});
  const std::unordered_set<const Node*> dead = dead_nodes(graph);
  const Node* obstacle = nullptr;
  for_each_node(graph.body, [&](const Node& node) {
    if (!dead.contains(&node) && node.regions.empty() && !node.results.empty() && any_in(node.inputs, varying) &&
        !any_in(node.result_values(), varying))
      obstacle = &node;
  });
  fail("there is no gradient with respect to ", quote(input), ": ",
       obstacle ? "every path to an output ends at a step without one, such as " + describe_obstacle(*obstacle)
                : "no output depends on it");
}

ValueSet selected_values(const Graph& graph) {
  using Side = std::pair<const Node*, size_t>;  // A null node stands for several sides, or none.
  std::unordered_map<Value, Side> sides;
  const auto need = [&](Value value, Side side) {
    if (Side& known = sides.try_emplace(value, side).first->second; known != side) known = {};
  };
  std::vector<const Node*> nodes;
  for_each_node(graph.body, [&](const Node& node) { nodes.push_back(&node); });
  for (const Value output : graph.body.results) need(output, {});
  ValueSet selected;
  for (const Node* node : llvm::reverse(nodes)) {
    // A comparison passes no gradient on.
    if (node->results.size() == 1 && !is_float(node->result()->dtype)) continue;
    const bool selects = node->op == Op::Map && node->scalar == ScalarOp::Select;
    const Side own = node->results.size() == 1 ? sides[node->result()] : Side{};
    if (own.first != nullptr) selected.insert(node->result());
    for (const auto& [k, input] : llvm::enumerate(node->inputs)) need(input, selects ? Side{node, k} : own);
  }
  return selected;
}

}  // namespace ingot::frontend
