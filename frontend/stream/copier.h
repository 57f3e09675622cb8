// Copies nodes into another graph, with other sizes.
#pragma once

#include "ir/builder.h"

namespace ingot::frontend {

struct Copier {
  /// The copy of each value. Those that a node reads from outside itself must be here.
  std::unordered_map<Value, Value> values;
  Bindings symbols;
  /// An axis of the first size gets the second.
  std::optional<std::pair<IndexExpr, IndexExpr>> resized;

  void copy(Builder& b, const Node& node);
  Graph copy(const Graph& graph);
  /// Leaves out the nodes whose results are in `values` already.
  void copy_nodes(Builder& b, const Region& region);
  /// Into the builder's region.
  void copy_arguments(Builder& b, const Region& region);
  Values copies_of(const Values& originals) const;
  Shape copy_of(const Shape& shape) const;
};

/// The graph for inputs of these fixed shapes, in order. Throws if it does not take them.
Graph with_input_types(const Graph& graph, const std::vector<Type>& types);

/// A graph with the same names of ports and the same facts about them, but nothing in its body.
Graph with_same_ports(const Graph& graph);

}  // namespace ingot::frontend
