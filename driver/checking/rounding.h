// Tells rounding from a fault. The last bits of a sum depend on its order, and a quantizer or a comparison that follows
// can make a whole step of them. So such values are nudged both ways, and whatever lies between the results is right.
#pragma once

#include <unordered_set>

#include "ir/graph.h"

namespace ingot {

/// The sums of products, and the other inexact floats whose last bits decide a step.
std::unordered_set<Value> rounded_values(const Graph& graph);

/// Moves each element by `share` of its own magnitude and of the mean one.
Tensor nudge(const Tensor& floats, double share);

/// `expected`, but with the elements of `got` that lie between its own and those of `others`, give or take `allowed`.
Tensor nearest_between(const Tensor& got, const Tensor& expected, const std::vector<Tensor>& others, double allowed);

}  // namespace ingot
