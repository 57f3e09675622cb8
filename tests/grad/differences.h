// Checks gradients against finite differences, in doubles and in the evaluator.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// The inputs that are floats and have a gradient.
std::vector<std::string> differentiable_inputs(const Graph& graph);

/// Makes all floats doubles. Gives what is wrong with the slope along a random direction in each input, or nothing.
std::string slope_errors(Graph graph, uint32_t seed);

}  // namespace ingot
