// From a graph to a planned program.
#pragma once

#include "ir/graph.h"
#include "ir/program.h"
#include "ir/target.h"

namespace ingot {

class Decisions;

struct PipelineOptions {
  Target target;
  /// Off, only the passes that are needed to get a program run.
  bool optimize = true;
  Names disabled;
  /// Names of inputs and outputs for which the caller passes one buffer.
  std::vector<std::pair<std::string, std::string>> in_place;
  /// If set, gets the IR as read and after every pass, under names such as `04-fuse-roll.ir`. Graphs end in `.ir`,
  /// programs in `.txt`.
  std::function<void(const std::string& file_name, const std::string& text)> dump;
  /// A limit on the arena, state, inputs, outputs and stack together, in bytes.
  std::optional<int64_t> max_ram;
  /// The caller finds the inputs and outputs in the arena, and a call may overwrite the inputs.
  bool ports_in_arena = false;
  /// Gives up speed for the least scratch in a microcontroller's layers.
  bool smallest_tiles = false;
  /// If set, sees the IR as read and after every pass. One of the two pointers is null.
  std::function<void(const char* pass, const Graph* graph, const Program* program)> watch;
  /// If set, passes say here why they left something as it was.
  Decisions* decisions = nullptr;
  /// Another file may give the weights other values, so even a single one stays out of the code.
  bool external_weights = false;

  bool runs(const std::string& pass) const { return optimize && !disabled.contains(pass); }
};

struct PassInfo {
  std::string name;
  std::string summary;
};

/// The passes that can be disabled or run alone, in the order in which they first run.
std::vector<PassInfo> optional_passes();

Program run_pipeline(Graph graph, const PipelineOptions& options);

/// Leaves the graph as `run_pipeline` would lower it.
void run_graph_passes(Graph& graph, const PipelineOptions& options);

/// Runs only the named passes and prints the result: a graph, or a program if any of them works on kernels.
std::string run_passes(Graph graph, const std::vector<std::string>& names, const PipelineOptions& options);

}  // namespace ingot
