// Seeded graphs for the passes that leave small tensors alone.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// With enough products for Winograd's method.
Graph random_wide_convolution(uint32_t seed);
/// Layers over a batch that does not fit the cache.
Graph random_large_batch(uint32_t seed);
/// Layers over one image that does not fit the cache.
Graph random_large_image(uint32_t seed);

}  // namespace ingot
