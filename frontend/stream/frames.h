// Loops, branches and scatters that treat each position along an axis alone, such as a GRU along frequency.
#pragma once

#include "ir/graph.h"

namespace ingot::frontend {

/// Inside such a node the axis is known by its size. Throws if several have it.
std::optional<int> axis_of_size(const Shape& shape, const IndexExpr& size);
/// Throws unless the node, with its regions, would compute the same for any size of that axis.
void require_separate_frames(const Node& node, const IndexExpr& size);
/// Throws for a function of the user's that may read any position.
void require_separate_elements(const Node& node);

}  // namespace ingot::frontend
