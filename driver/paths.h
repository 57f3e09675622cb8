// The programs for a list of targets.
#pragma once

#include "codegen/paths.h"
#include "driver/harness.h"
#include "frontend/read_model.h"
#include "passes/pipeline.h"

namespace ingot {

/// For each target of the list but the first, to which `options` belong. Null unless it is a list.
std::shared_ptr<const std::vector<Path>> plan_later_paths(const Graph& graph, const Target& list,
                                                          const ReadOptions& read, const PipelineOptions& options);

/// The list's path that this processor takes, of those that the compiler's flags leave in. None for the fallback.
std::optional<Target> running_path(const Target& list);

/// Makes `model` and `gradients` those of the path that this processor takes, whose kernels a profile lists.
void follow_running_path(const Target& list, const std::vector<Path>* later, EmittedModel& model,
                         std::shared_ptr<const Gradients>& gradients);

}  // namespace ingot
