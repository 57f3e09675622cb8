#include "frontend/stream/copier.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "ir/evaluate.h"

namespace ingot::frontend {

Values Copier::copies_of(const Values& originals) const {
  Values copies;
  for (const Value value : originals) copies.push_back(values.at(value));
  return copies;
}

Shape Copier::copy_of(const Shape& shape) const {
  Shape copied = Access{shape}.substitute(symbols).index;
  if (resized) std::ranges::replace(copied, resized->first, resized->second);
  return copied;
}

void Copier::copy_arguments(Builder& b, const Region& region) {
  for (const auto& argument : region.arguments)
    values[argument.get()] = b.region().add_argument({argument->dtype, copy_of(argument->shape)});
}

void Copier::copy_nodes(Builder& b, const Region& region) {
  for (const auto& node : region.nodes) {
    if (node->results.empty() || !values.contains(node->result())) copy(b, *node);
  }
}

void Copier::copy(Builder& b, const Node& node) {
  Node made{node, copies_of(node.inputs)};
  made.sources = node.sources;
  made.extents = copy_of(node.extents);
  std::vector<Type> types;
  for (const auto& result : node.results) types.push_back({result->dtype, copy_of(result->shape)});

  // Variables carry their ranges, so they are made anew.
  if (node.op == Op::Loop) symbols[node.symbol] = counter(node.symbol, made.extents[0]);
  const Shape domain = node.op == Op::Scatter ? made.inputs[1]->shape : types.empty() ? Shape{} : types[0].shape;
  const Bindings variables = ingot::bind(
      'i', axes_of(domain),
      ingot::bind('r', reduction_axes_of(made.extents), ingot::bind('g', subscripts_of(made.extents), symbols)));
  for (Access& access : made.accesses) access = access.substitute(variables);
  for (IndexExpr& index : made.indices) index = index.substitute(variables);

  for (const Region& region : node.regions) {
    Builder inner(made.regions.emplace_back(), b);
    copy_arguments(inner, region);
    copy_nodes(inner, region);
    inner.region().results = copies_of(region.results);
  }
  const Node& appended = b.append(std::move(made), types);
  for (size_t k = 0; k < types.size(); ++k) values[node.result(k)] = appended.result(k);
}

Graph Copier::copy(const Graph& graph) {
  Graph made = with_same_ports(graph);
  made.sizes = graph.sizes;
  made.streams = graph.streams;
  made.weights = graph.weights;
  Builder b(made.body);
  copy_arguments(b, graph.body);
  copy_nodes(b, graph.body);
  made.body.results = copies_of(graph.body.results);
  return made;
}

Graph with_same_ports(const Graph& graph) {
  return {.input_names = graph.input_names,
          .output_names = graph.output_names,
          .labels = graph.labels,
          .quantization = graph.quantization,
          .states = graph.states};
}

Graph with_input_types(const Graph& graph, const std::vector<Type>& types) {
  std::vector<Type> declared;
  for (const auto& argument : graph.body.arguments) declared.push_back(*argument);
  Graph fixed = with_same_ports(graph);
  Builder b(fixed.body);
  Copier copier{.symbols = bind_sizes({}, declared, types)};
  copier.copy_arguments(b, graph.body);
  Constants constants;
  for (const auto& node : graph.body.nodes) {
    const auto known = node->op == Op::Symbol ? constants.value_of(copier.values.at(node->inputs[0])) : std::nullopt;
    if (!known) {
      copier.copy(b, *node);
      continue;
    }
    require(known->as_int() >= node->range.lo && known->as_int() <= node->range.hi, "the sizes that ",
            join(node->sources), " needs do not agree for ", join(types));
    copier.symbols[node->symbol] = known->as_int();
  }
  fixed.body.results = copier.copies_of(graph.body.results);
  return fixed;
}

}  // namespace ingot::frontend
