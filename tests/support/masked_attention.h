// Attention whose added mask can hold anything.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Over 300 keys. With `zeroes_nan`, weights that would be NaN are 0.
Graph masked_attention(int64_t queries, bool zeroes_nan);
/// Inputs in which the first query sees no key, and others meet huge numbers, infinity and NaN.
std::vector<Tensor> extreme_masks(const Graph& graph);

}  // namespace ingot
