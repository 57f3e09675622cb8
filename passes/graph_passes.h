// The first half of the pipeline, alone.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

/// Leaves the graph as `run_pipeline` would lower it.
void run_graph_passes(Graph& graph, const PipelineOptions& options);

}  // namespace ingot
