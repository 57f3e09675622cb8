// A graph with its options and inputs, all drawn from one seed.
#pragma once

#include "driver/harness.h"
#include "passes/pipeline.h"

namespace ingot {

struct Trial {
  std::string name;  ///< An identifier.
  std::shared_ptr<const Graph> graph;
  Steps steps;
  PipelineOptions options;
};

/// The families that graphs are drawn from.
Words graph_kinds();
/// The seed chooses the kind too, unless one is named.
Trial random_trial(uint32_t seed, const Target& target, const std::string& kind = "");

/// Whether an input in IR text may have this shape: each axis is fixed, or one of the graph's sizes.
bool is_plain(const Shape& shape, const Graph& graph);

/// Writes NAME.ir and NAME.npz, and gives the arguments with which `ingot verify` repeats the trial.
Words write_trial(const Trial& trial, const std::string& folder);

}  // namespace ingot
