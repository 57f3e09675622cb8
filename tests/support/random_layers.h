// Seeded networks of layers that slide over rows, for the memory planner.
#pragma once

#include "ir/graph.h"
#include "passes/pipeline.h"

namespace ingot {

/// In one or two dimensions, with channels first or last, in floats or in 8 bits.
Graph random_layers(uint32_t seed);
/// In 8 bits, with the channels last. Each keeps the shape of its operand.
struct SameLayers {
  int64_t rows, columns, channels, window_rows = 3, window_columns = 3;
  bool depthwise = false;
  int depth = 1;   ///< How many follow each other.
  int chains = 1;  ///< Side by side, each with an input and an output of its own.
};

Graph same_layers(const SameLayers& layers);
/// What the refusal of a budget of 0 names, or 0 if there is no refusal.
int64_t smallest_budget(Graph graph, PipelineOptions options);

}  // namespace ingot
