#include "driver/test_data.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <random>

#include "driver/files.h"
#include "ir/arithmetic.h"
#include "ir/suggest.h"

namespace ingot {
namespace {

namespace fs = llvm::sys::fs;

std::string positional_name(size_t position) { return cat("arr_", position); }

std::vector<NamedTensor> read_numbered(const std::string& folder, llvm::StringRef prefix,
                                       const std::vector<OnnxPort>& ports) {
  const bool by_name = llvm::any_of(ports, [](const OnnxPort& port) { return port.is_container(); });
  std::vector<NamedTensor> arrays;
  for (size_t k = 0;; ++k) {
    const std::string path = path_in(folder, cat(prefix, k, ".pb"));
    if (!fs::exists(path)) return arrays;
    llvm::append_range(arrays,
                       read_onnx_data(path, by_name && k < ports.size() ? ports[k] : OnnxPort{positional_name(k)}));
  }
}

std::vector<std::string> data_set_folders(const std::string& folder) {
  std::vector<std::string> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const llvm::StringRef path = entry->path();
    if (path.rsplit('/').second.starts_with("test_data_set_") && fs::is_directory(path)) found.push_back(path.str());
  }
  require(!error, "cannot read the folder ", folder, ": ", error.message());
  std::ranges::sort(found, [](llvm::StringRef a, llvm::StringRef b) { return a.compare_numeric(b) < 0; });
  return found.empty() ? std::vector{folder} : found;
}

template <class T>
T made_up_element(std::mt19937& random, bool quantized) {
  if constexpr (std::is_floating_point_v<T>) return std::uniform_real_distribution<T>(-1, 1)(random);
  if constexpr (std::is_same_v<T, bool>) return random() % 2 == 0;
  return static_cast<T>(sizeof(T) == 1 || quantized ? random() : 0);
}

}  // namespace

std::vector<DataSet> read_onnx_test_data(const std::string& folder, const OnnxOutline& model) {
  std::vector<DataSet> sets;
  for (const std::string& path : data_set_folders(folder)) {
    sets.push_back({path, read_numbered(path, "input_", model.inputs), read_numbered(path, "output_", model.outputs)});
    require(fs::exists(path_in(path, "output_0.pb")), path,
            " is not ONNX test data: it has no output_0.pb or test_data_set_0");
  }
  return sets;
}

std::vector<Tensor> expected_outputs(const DataSet& data, const std::vector<std::string>& names) {
  std::vector<std::string> held;
  for (const NamedTensor& array : data.expected) held.push_back(array.name);
  const std::string contents = join(held);
  std::vector<Tensor> outputs;
  for (const std::string& name : names) {
    auto array = std::ranges::find(data.expected, name, &NamedTensor::name);
    if (array == data.expected.end()) {
      array = std::ranges::find(data.expected, positional_name(outputs.size()), &NamedTensor::name);
    }
    if (array == data.expected.end()) {
      const std::string slip = nearest_name(name, held);
      fail(data.path, " has no array for output '", name, "'; it holds: ", contents,
           slip.empty() || llvm::is_contained(names, slip) ? "" : cat("; is '", slip, "' meant for it?"));
    }
    outputs.push_back(array->tensor);
  }
  require(data.expected.size() <= names.size(), data.path, " holds more arrays (", contents,
          ") than the model has outputs (", join(names), ")");
  return outputs;
}

Ints largest_shape(const Shape& shape) {
  Ints sizes;
  for (const IndexExpr& size : shape) sizes.push_back(std::max<int64_t>(size.range().hi, 0));
  return sizes;
}

std::vector<Tensor> made_up_inputs(const Graph& graph, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<Tensor> inputs;
  for (const auto& [name, input] : llvm::zip(graph.input_names, graph.body.arguments)) {
    if (graph.is_state_input(name)) continue;
    if (const auto weight = std::ranges::find(graph.weights, name, &NamedTensor::name); weight != graph.weights.end()) {
      inputs.push_back(weight->tensor);
      continue;
    }
    Tensor tensor(widened(input->dtype), largest_shape(input->shape));
    const bool quantized = graph.quantization.inputs.contains(name);
    dispatch(tensor.dtype(), [&]<class T>(T) {
      std::ranges::generate(tensor.mutable_elements<T>(), [&] { return made_up_element<T>(random, quantized); });
    });
    inputs.push_back(cast_elements(tensor, input->dtype));
  }
  return inputs;
}

}  // namespace ingot
