// The part of the pipeline that a graph goes through before it is differentiated.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

/// Leaves less to differentiate, and makes rolls and views of what only spells them.
void prepare_for_gradients(Graph& graph, const PipelineOptions& options);

}  // namespace ingot
