// What the passes on views and rolls share.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// A value, as `source` read through `access` at the value's own axes.
struct Reading {
  Value source;
  Access access;
};

/// For nodes that only rearrange one tensor: a view, a roll, a concat of a tensor with itself, or a gather of constant
/// indices that step evenly, perhaps wrapping round.
std::optional<Reading> reading_of(const Node& node);

/// The formulas, over `axes_of(shape)`, that give a gather's or scatter's constant subscripts, if each steps evenly or
/// rotates along one axis. `value_of` gives a constant's elements.
std::optional<Bindings> subscript_formulas(const Node& node, const Shape& shape,
                                           const std::function<std::optional<Tensor>(Value)>& value_of);

/// For a scatter that replaces a box at a fixed place: how its result reads the updates, guarded to that box.
std::optional<Access> block_of(const Node& node);

}  // namespace ingot
