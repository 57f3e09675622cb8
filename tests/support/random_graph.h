// Seeded graphs that mix what optimizers get wrong: shared values, views, rolls, odd sizes, loops and run-time sizes.
#pragma once

#include <random>

#include "ir/graph.h"

namespace ingot {

/// 0 to `count` - 1, or the range FIRST..LAST in the environment variable INGOT_SEEDS.
std::vector<uint32_t> seeds(uint32_t count);
Graph random_graph(uint32_t seed);
/// Quarters are exact in sums and products, so that ties in comparisons fall the same way everywhere.
Tensor random_tensor(DType dtype, const Ints& shape, std::mt19937& random);
/// Small numbers of each input's type, with some value for each run-time size.
std::vector<Tensor> random_inputs(const Graph& graph, uint32_t seed);
/// Empty if the tensors agree, but for rounding.
std::string differences(const std::vector<Tensor>& got, const std::vector<Tensor>& expected);

}  // namespace ingot
