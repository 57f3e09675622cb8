// Watching the evaluator, value by value.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Sees each argument and each node's result, with the symbols as they are then, and may put another in its place.
using ValueObserver = std::function<void(Value value, Tensor& tensor, const Bindings& symbols)>;

std::vector<Tensor> evaluate_observed(const Graph& graph, const std::vector<Tensor>& inputs,
                                      const ValueObserver& observer);

}  // namespace ingot
