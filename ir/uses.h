// What nodes read, and which of them nothing needs.
#pragma once

#include <unordered_set>

#include "ir/graph.h"

namespace ingot {

/// A node's operands, then all that its regions read or give.
Values values_read(const Node& node);
/// Those of them that are defined outside the node, each once.
Values outer_values(const Node& node);

/// The nodes that neither an output nor a run-time check needs.
std::unordered_set<const Node*> dead_nodes(const Graph& graph);
void erase_nodes(Region& region, const std::unordered_set<const Node*>& nodes);

}  // namespace ingot
