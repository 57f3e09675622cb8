#include "passes/graph/symbols.h"

namespace ingot {

IndexExpr define_symbol(Builder& b, const std::string& name, Value value, Interval range) {
  b.append({{.op = Op::Symbol, .symbol = name, .range = range}, {value}}, {});
  return IndexExpr::variable(name, range);
}

std::string unused_symbol(const Graph& graph, const std::string& wanted) {
  Names taken;
  for (const Size& size : graph.sizes) taken.insert(size.symbol);
  for_each_node(graph.body, [&](const Node& node) { taken.insert(node.symbol); });
  std::string name = wanted;
  for (int copy = 2; taken.contains(name); ++copy) name = cat(wanted, copy);
  return name;
}

}  // namespace ingot
