// Which scatters need less than a copy of their operand and loops in order.
#pragma once

#include <unordered_set>

#include "ir/graph.h"

namespace ingot {

/// Whether a scatter only replaces a box of elements, each once, so that its loops may run in any order.
bool writes_a_block(const Node& scatter);
/// The scatters after which nothing needs their first operand, in the region that it belongs to.
std::unordered_set<const Node*> last_readers(const Graph& graph);

}  // namespace ingot
