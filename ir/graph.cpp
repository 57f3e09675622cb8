#include "ir/graph.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>

#include "ir/limits.h"
#include "ir/suggest.h"

namespace ingot {

Value Region::add_argument(Type type) {
  check_size(type);
  return arguments.emplace_back(std::make_unique<ValueDef>(ValueDef{std::move(type)})).get();
}

Values Node::result_values() const {
  Values values;
  for (const auto& value : results) values.push_back(value.get());
  return values;
}

namespace {

size_t position_of(const std::vector<std::string>& names, const std::string& name, const char* what) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    fail("there is no ", what, " '", name, "'; the ", what, "s are ", join(names), did_you_mean(name, names));
  return found - names.begin();
}

}  // namespace

Value Graph::input(const std::string& name) const {
  return body.arguments[position_of(input_names, name, "input")].get();
}

Value Graph::output(const std::string& name) const { return body.results[position_of(output_names, name, "output")]; }

bool Graph::is_state_input(const std::string& name) const {
  return std::ranges::count(states, name, &State::input) > 0;
}

bool Graph::is_state_output(const std::string& name) const {
  return std::ranges::count(states, name, &State::output) > 0;
}

Value Graph::add_state(const std::string& name, Type type, Tensor start) {
  const auto unused = [&](const std::string& wanted) {
    std::string free = wanted;
    for (int copy = 2; llvm::is_contained(input_names, free) || llvm::is_contained(output_names, free); ++copy)
      free = cat(wanted, "_", copy);
    return free;
  };
  input_names.push_back(unused(name));
  output_names.push_back(unused(input_names.back() + "_next"));
  states.push_back({input_names.back(), output_names.back(), std::move(start)});
  return body.results.emplace_back(body.add_argument(std::move(type)));
}

void Graph::set_output(const std::string& name, Value value) {
  body.results[position_of(output_names, name, "output")] = value;
}

const char* name_of(State::Form form) {
  constexpr std::array kNames = {"plain", "ring", "position", "cache", "length"};
  return kNames[static_cast<size_t>(form)];
}

const char* name_of(Op op) {
  constexpr std::array kNames = {"const",    "iota",   "symbol",  "view",     "roll", "concat", "map", "reduce",
                                 "contract", "gather", "scatter", "cumulate", "sort", "extern", "if",  "loop"};
  return kNames[static_cast<size_t>(op)];
}

const Node* made_by(Value value, Op op) { return value->node && value->node->op == op ? value->node : nullptr; }

const Node* made_by(Value value, ScalarOp op) {
  const Node* node = made_by(value, Op::Map);
  return node && node->scalar == op ? node : nullptr;
}

const Tensor* constant_in(Value value) { return made_by(value, Op::Const) ? &value->node->tensor : nullptr; }

std::optional<Access> view_access(const Node& node) {
  if (node.op == Op::View) return node.accesses[0];
  if (node.op == Op::Roll) return roll_access(node.result()->shape, node.indices);
  return std::nullopt;
}

Names symbols_used(const Node& node) {
  Names names;
  const auto collect = [&](const Shape& exprs) {
    for (const IndexExpr& expr : exprs) expr.collect_variables(names);
  };
  collect(node.extents);
  collect(node.indices);
  for (const Access& access : node.accesses) access.collect_variables(names);
  for (const auto& result : node.results) collect(result->shape);
  std::erase_if(names, std::not_fn(is_symbol));
  return names;
}

void for_each_node(const Region& region, const std::function<void(const Node&)>& visit) {
  for (const auto& node : region.nodes) {
    visit(*node);
    for (const Region& inner : node->regions) for_each_node(inner, visit);
  }
}

std::unordered_map<Value, int> count_uses(const Graph& graph) {
  std::unordered_map<Value, int> uses;
  const auto count = [&](const Values& values) {
    for (const Value value : values) ++uses[value];
  };
  count(graph.body.results);
  for_each_node(graph.body, [&](const Node& node) {
    count(node.inputs);
    for (const Region& inner : node.regions) count(inner.results);
  });
  return uses;
}

void add_sources(std::vector<std::string>& sources, const std::vector<std::string>& more) {
  for (const std::string& name : more) {
    if (std::ranges::find(sources, name) == sources.end()) sources.push_back(name);
  }
}

}  // namespace ingot
