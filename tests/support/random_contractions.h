// Seeded graphs of one contraction each, with odd sizes. Their constants are small multiples of a quarter, as random
// inputs are, so that every precision multiplies them exactly.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Matrices and vectors, batched or not, transposed or not, in floats or 8 bits.
Graph random_product(uint32_t seed);
/// Of 1 to 3 dimensions: strided, dilated, padded, grouped, depthwise or transposed.
Graph random_convolution(uint32_t seed);
/// With its scales, masks, biases and heads spelled as exporters do.
Graph random_attention(uint32_t seed);
/// With more scores than a processor's cache holds.
Graph random_long_attention(uint32_t seed);

}  // namespace ingot
