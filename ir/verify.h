// The rules that every graph obeys. A broken rule throws an Error.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Types, attributes and bounds of one node.
void verify(const Node& node);
/// Every node, and that values and symbols are defined before they are used.
void verify(const Graph& graph);

/// The one axis along which a state changes its length, if it is a cache: a size that is bounded and may be 0.
std::optional<int> cache_axis(const Type& before, const Type& after);

}  // namespace ingot
