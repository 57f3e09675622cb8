// Seeded stateful graphs: histories and caches in many spellings, packed in several ways, with several kinds of reader.
#pragma once

#include "ir/evaluate_steps.h"

namespace ingot {

struct RandomStream {
  Graph graph;
  int histories = 0;  ///< How many rings it should come to.
  int caches = 0;
};

RandomStream random_stream(uint32_t seed);

/// Inputs for a stateful graph, with other run-time sizes at each step.
std::vector<std::vector<Tensor>> random_steps(const Graph& graph, uint32_t seed, int count);

}  // namespace ingot
