// Sequences and optionals as a model's own inputs and outputs. Each becomes as many tensors as it holds.
#pragma once

#include "frontend/onnx/importer.h"

namespace ingot::frontend {

/// Of one tensor of a sequence.
inline std::string item_name(const std::string& sequence, size_t position) { return cat(sequence, "[", position, "]"); }

class InputLayout {
 public:
  /// The lengths come from --items or the examples. An optional tensor is present unless they say otherwise.
  InputLayout(const ModelDef& model, const ReadOptions& options);

  const std::vector<DeclaredInput>& tensors() const { return tensors_; }
  /// From a value for each of `tensors` to a datum for each of the model's inputs.
  Data group(const Values& values) const;

 private:
  std::vector<DeclaredInput> tensors_;
  Data pattern_;
};

/// Makes the datum's tensors results of the graph.
void add_outputs(Graph& graph, const OnnxPort& port, const Datum& datum);

}  // namespace ingot::frontend
