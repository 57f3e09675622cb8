// Passes on graphs that leave less to compute or to move.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

void push_slices(Graph& graph);
void pool_first(Graph& graph);
void nest_concats(Graph& graph);
void split_batch(Graph& graph, const PipelineOptions& options);
void cache_bands(Program& program, const PipelineOptions& options);

}  // namespace ingot
