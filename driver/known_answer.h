// What a self-test expects, worked out by the evaluator.
#pragma once

#include "codegen/self_test.h"
#include "driver/harness.h"
#include "passes/pipeline.h"

namespace ingot {

/// Made-up inputs for one call, or for enough calls that state matters.
Steps made_up_steps(const Graph& graph);

/// Floats may be off by `tolerance` times an output's largest finite magnitude.
KnownAnswer known_answer(const Graph& graph, const Steps& steps, const PipelineOptions& options, double tolerance);

}  // namespace ingot
