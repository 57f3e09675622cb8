// Computes only some of a node's elements, from only some of its operands'.
#pragma once

#include "ir/builder.h"

namespace ingot {

/// Evenly spaced positions along one axis.
struct Run {
  IndexExpr start, count;
  int64_t step = 1;

  bool operator==(const Run&) const = default;
};
using Box = std::vector<Run>;

Box whole_box(const Shape& shape);

/// A value that holds the elements of another which lie in `box`.
struct Portion {
  Value value;
  Box box;
};
using Portions = std::unordered_map<Value, Portion>;

/// Whether some of a node's elements can be computed alone.
bool is_cuttable(const Node& node);
/// Whether they may be those at some positions along this axis.
bool can_cut(const Node& node, int axis);
/// Where the elements in `box` read an operand, by their positions in the box.
Access reading_for(const Node& node, size_t operand, const Box& box);
/// An operand that is among `portions` must hold all that is read of it.
Portion compute_portion(Builder& b, const Node& node, const Box& box, const Portions& portions);

}  // namespace ingot
