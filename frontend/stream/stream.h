// --stream: turns an offline model into a step function with delay lines. docs/streaming-networks.md has the rules.
#pragma once

#include "frontend/inputs.h"

namespace ingot::frontend {

struct StreamedInput {
  std::string name;
  int axis = 0;
  std::string size;  ///< What --stream calls the axis.
  int64_t hop = 1;
  std::optional<int64_t> length;  ///< At which the model is read, if it or --dim says so.
  bool is_fixed = false;          ///< The length is the model's own, and may be built into its nodes.
};

/// The inputs that have an axis which --stream names. In `declared`, those axes take that name and lose their length.
std::vector<StreamedInput> take_streamed_axes(std::vector<DeclaredInput>& declared, const ReadOptions& options);

/// Fills in the graph of one step and the notes; with `whole_signals`, also the reach for the inputs' lengths. `states`
/// are the inputs that --state names.
Model stream_model(const std::vector<Input>& inputs, const std::vector<StreamedInput>& streamed, const Names& states,
                   const GraphMaker& make_graph, bool whole_signals);

}  // namespace ingot::frontend
