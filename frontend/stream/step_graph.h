// The graph of one step, with a state for each delay line.
#pragma once

#include "frontend/stream/timeline.h"

namespace ingot::frontend {

/// Without `with_starts`, every delay line starts at zero, which is enough to compare two graphs.
Graph step_graph(const Timeline& timeline, const Names& states, bool with_starts);

}  // namespace ingot::frontend
