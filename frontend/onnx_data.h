// What it takes to run ONNX's test data, whose files do not say what kind of value they hold.
#pragma once

#include "ir/tensor.h"

namespace ingot {

/// An input or output, as the model declares it.
struct OnnxPort {
  std::string name;
  bool is_sequence = false;  ///< Of tensors.
  bool is_optional = false;
  bool holds_strings = false;

  bool is_container() const { return is_sequence || is_optional; }
};

struct OnnxOutline {
  std::vector<OnnxPort> inputs;  ///< Without those that a weight fills.
  std::vector<OnnxPort> outputs;
  Names operators;  ///< After their domain, unless that is `ai.onnx`.
};

/// Works for models that cannot be compiled too. IR text has an empty outline.
OnnxOutline read_onnx_outline(const std::string& path);

/// The tensors in one file of test data, under the names that the compiled model knows them by.
std::vector<NamedTensor> read_onnx_data(const std::string& path, const OnnxPort& port);

}  // namespace ingot
