// Finds the nodes that treat each item of a batch alone, and can put them in a loop over the items.
#pragma once

#include "ir/builder.h"

namespace ingot {

/// The batch is the first axis of the first input, and of the others that have that size there.
class Batch {
 public:
  explicit Batch(Graph& graph);

  const IndexExpr& items() const { return items_; }
  /// The position of the first node that mixes items, or the number of nodes.
  size_t end() const { return end_; }
  /// Whether the value is made of one share for each item.
  bool has(Value value) const { return axes_.contains(value); }
  bool has(const Node& node) const { return node.results.size() == 1 && has(node.result()); }
  /// The position of a value's last reader. An output's is past all nodes, and an unread value's is 0.
  size_t last_use(Value value) const;

  /// Loops over the nodes before `end` that have shares. `trips` divides the items. This object is then spent.
  void make_loop(const IndexExpr& trips, size_t end);

 private:
  bool keeps_items_apart(const Node& node, int axis) const;
  bool admit(const Node& node);
  Value unstacked(Builder& b, Value stack, Value whole) const;

  Graph& graph_;
  const IndexExpr items_;
  const std::string symbol_;
  std::unordered_map<Value, int> axes_;  ///< Along which the shares follow each other.
  std::unordered_map<Value, size_t> last_uses_;
  size_t end_ = 0;
};

}  // namespace ingot
