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

}  // namespace ingot
