// Seeded networks of layers that slide over rows, for the memory planner.
#pragma once

#include "ir/graph.h"
#include "passes/pipeline.h"

namespace ingot {

/// In one or two dimensions, with channels first or last, in floats or in 8 bits.
Graph random_layers(uint32_t seed);
/// What the refusal of a budget of 0 names, or 0 if there is no refusal.
int64_t smallest_budget(Graph graph, PipelineOptions options);

}  // namespace ingot
