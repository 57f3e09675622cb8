// The rules that every graph obeys. A broken rule throws an Error.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Types, attributes and bounds of one node.
void verify(const Node& node);
/// Every node, and that values and symbols are defined before they are used.
void verify(const Graph& graph);

}  // namespace ingot
