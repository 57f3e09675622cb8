// A model's own nodes and the names of the tensors between them, which a graph does not keep.
#pragma once

#include "frontend/read_model.h"

namespace ingot {

struct NodeOutline {
  std::string name;  ///< As in a node's `sources`.
  std::string op;
  std::vector<std::string> inputs, outputs;
};

/// With those of subgraphs, but not those inside ONNX functions. IR text has none.
std::vector<NodeOutline> read_outline(const std::string& path, const ReadOptions& options);

}  // namespace ingot
