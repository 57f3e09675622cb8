// The meaning of a graph with state, over a run of calls.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// As a `ValueObserver`, after the number of the step.
using StepObserver = std::function<void(size_t step, Value value, Tensor& tensor, const Bindings& symbols)>;

/// What the graph gives at each step after a reset. Inputs and outputs leave out the state.
std::vector<std::vector<Tensor>> evaluate_steps(const Graph& graph, const std::vector<std::vector<Tensor>>& steps,
                                                const StepObserver& observer = nullptr);

}  // namespace ingot
