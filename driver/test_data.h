// Inputs and expected outputs to run a model on.
#pragma once

#include "frontend/onnx_data.h"
#include "ir/graph.h"

namespace ingot {

struct DataSet {
  std::string path;  ///< Of the expected outputs, for messages.
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> expected;
};

/// From a folder of `input_K.pb` and `output_K.pb`, or from each `test_data_set_N` in it. The arrays are called
/// `arr_K`: ONNX's own runner goes by position, and the names in published files are often wrong. Beside a sequence or
/// optional, whose tensors shift the positions, they have the model's names.
std::vector<DataSet> read_onnx_test_data(const std::string& folder, const OnnxOutline& model);

/// The expected value of each named output, found by name or, as `arr_K`, by position.
std::vector<Tensor> expected_outputs(const DataSet& data, const std::vector<std::string>& names);

/// With each run-time size at its bound.
Ints largest_shape(const Shape& shape);

/// The same values every time, in the largest shapes. Integers wider than a byte are zero, because they may be indices,
/// unless they are quantized.
std::vector<Tensor> made_up_inputs(const Graph& graph, uint32_t seed = 1);

}  // namespace ingot
