// From a model file to a graph.
#pragma once

#include "ir/graph.h"

namespace ingot {

struct ReadOptions {
  std::map<std::string, int64_t> dims;           ///< --dim
  std::map<std::string, Ints> shapes;            ///< --shape
  std::map<std::string, std::string> constants;  ///< --const, as typed: one value, or several between commas
  /// Arrays that the model is about to run on, matched by name or, as `arr_0`, `arr_1`, ..., by position. They bind
  /// the sizes that the options leave open, and the inputs that decide an output's shape or axes.
  std::optional<std::vector<NamedTensor>> examples;
};

struct Model {
  Graph graph;
  std::string hash;                ///< SHA-256 of the model and its external data, in hexadecimal.
  std::vector<std::string> notes;  ///< For the user: what was bound from the examples.
  std::vector<Tensor> inputs;      ///< The examples that the graph's inputs take, in order and of the right types.
};

/// Reads ONNX or IR text. Errors name the file, the node or size, and the flag that mends the fault.
Model read_model(const std::string& path, const ReadOptions& options);

/// Reads one serialized ONNX tensor, as found in ONNX's test data.
NamedTensor read_onnx_tensor(const std::string& path);

}  // namespace ingot
