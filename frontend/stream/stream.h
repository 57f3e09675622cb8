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

/// The graph of one step. If `reach` is given, it is filled in for signals as long as the inputs are.
Graph stream_graph(const std::vector<Input>& inputs, const std::vector<StreamedInput>& streamed,
                   const GraphMaker& make_graph, std::map<std::string, Reach>* reach);

}  // namespace ingot::frontend
