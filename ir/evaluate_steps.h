// The meaning of a graph with state, over a run of calls.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// What the graph gives at each step after a reset. Inputs and outputs leave out the state.
std::vector<std::vector<Tensor>> evaluate_steps(const Graph& graph, const std::vector<std::vector<Tensor>>& steps);

}  // namespace ingot
