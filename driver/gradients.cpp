#include "driver/gradients.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>

#include "driver/progress.h"
#include "driver/report.h"
#include "frontend/fit_array.h"
#include "frontend/stream/copier.h"
#include "frontend/weights.h"
#include "ir/arithmetic.h"
#include "ir/suggest.h"
#include "ir/text.h"
#include "passes/preparation.h"
#include "passes/watchers.h"

namespace ingot {
namespace {

Tensor fitted(const NamedTensor& array, const Type& type) {
  const std::string what = "the array " + quote(array.name);
  require(to_shape(array.tensor.shape()) == type.shape, what, " is ", array.tensor.type(), ", but must be ", type);
  std::vector<std::string> notes;
  const Tensor tensor = frontend::fit_array(array.tensor, type.dtype, what, notes);
  for (const std::string& text : notes) note(text);
  return tensor;
}

Tensor filled(const Tensor& like, double value) {
  Tensor tensor(DType::F64, like.shape());
  std::ranges::fill(tensor.mutable_elements<double>(), value);
  return cast_elements(tensor, like.dtype());
}

/// The gradient of an output whose shape depends on data is flat, and as long as the output can be.
Tensor as_declared(const Tensor& gradient, const Type& declared) {
  if (!is_static(declared.shape) || gradient.type() == declared) return gradient;
  Tensor flat(declared.dtype, to_ints(declared.shape));
  std::ranges::copy(gradient.bytes(), flat.mutable_data());
  return flat;
}

}  // namespace

frontend::Backward backward_of(const Graph& graph, const ReadOptions& read, const PipelineOptions& options) {
  require(graph.states.empty(), "--grad does not go through state, and the model keeps ",
          join(graph.states, ", ", [](const State& state) { return quote(state.input); }),
          read.states.empty() ? "; export it with its state as inputs and outputs"
                              : "; without --state, these are inputs and outputs that have gradients");
  Graph copy = frontend::Copier().copy(graph);
  prepare_for_gradients(copy, options);
  return frontend::differentiate(copy, frontend::named_by(read.grads, graph), read.max_trips);
}

std::shared_ptr<const Gradients> plan_gradients(const Graph& graph, const ReadOptions& read,
                                                const PipelineOptions& options) {
  if (read.grads.empty()) return nullptr;
  frontend::Backward backward = backward_of(graph, read, options);
  PipelineOptions own = with_dump_prefix(options, "backward-");
  own.in_place.clear();
  Gradients gradients{.of_outputs = backward.outputs, .weights = graph.weights};
  for (const std::string& name : frontend::named_by(read.grads, graph))
    gradients.of_inputs.push_back(llvm::find(graph.input_names, name) - graph.input_names.begin());
  try {
    gradients.backward = run_pipeline(std::move(backward.graph), own);
  } catch (const Error& error) {
    fail("in the backward function: ", error.what());
  }
  return std::make_shared<const Gradients>(std::move(gradients));
}

EmittedModel backward_model(const EmittedModel& forward, const Gradients& gradients) {
  return {forward.name,    gradients.backward, forward.files,
          forward.profile, "backward",         forward.first_kernel + forward.program.kernels().size()};
}

std::vector<NamedTensor> arrays_left_over(const Model& model, std::vector<NamedTensor> arrays) {
  std::erase_if(arrays, [&](const NamedTensor& array) { return model.input_of.contains(array.name); });
  return arrays;
}

std::vector<Tensor> take_weights(const Graph& graph, std::vector<NamedTensor>& arrays) {
  std::vector<Tensor> values;
  for (const NamedTensor& weight : graph.weights) {
    const auto array = std::ranges::find(arrays, weight.name, &NamedTensor::name);
    values.push_back(array == arrays.end() ? weight.tensor : fitted(*array, weight.tensor.type()));
    if (array != arrays.end()) arrays.erase(array);
  }
  return values;
}

std::vector<Tensor> output_gradients(const Gradients& gradients, const std::vector<NamedTensor>& outputs,
                                     const std::vector<NamedTensor>& arrays, std::vector<std::string>& notes) {
  const Program& backward = gradients.backward;
  const auto ports = llvm::drop_begin(backward.inputs, backward.inputs.size() - gradients.of_outputs.size());
  std::vector<std::string> names;
  for (const int id : ports) names.push_back(backward.buffers[id].name);
  for (const NamedTensor& array : arrays) {
    require(llvm::is_contained(names, array.name), "the array ", quote(array.name),
            " matches no input, and no weight that --grad names; the outputs' gradients are ", join(names, ", ", quote),
            did_you_mean(array.name, names));
  }
  std::vector<Tensor> values;
  for (const auto& [id, name, k] : llvm::zip(ports, names, gradients.of_outputs)) {
    const Tensor& output = outputs[k].tensor;
    const auto array = std::ranges::find(arrays, name, &NamedTensor::name);
    const bool given = array != arrays.end();
    if (!given) notes.push_back(cat("there is no array ", quote(name), "; took ", arrays.empty() ? "ones" : "zeros"));
    const Tensor value = given ? fitted(*array, output.type()) : filled(output, arrays.empty() ? 1 : 0);
    values.push_back(as_declared(value, backward.buffers[id].type));
  }
  return values;
}

std::string join_reports(const std::string& forward, const std::string& backward, int64_t shared_bytes, bool json) {
  if (!json) {
    return cat(forward,
               llvm::formatv("\nBackward, with {0:N} bytes of its weights stored for both functions:\n", shared_bytes),
               backward);
  }
  llvm::json::Value both = llvm::cantFail(llvm::json::parse(forward)),
                    own = llvm::cantFail(llvm::json::parse(backward));
  (*own.getAsObject())["shared_weight_bytes"] = shared_bytes;
  (*both.getAsObject())["backward"] = std::move(own);
  return print_json(both);
}

int64_t shared_weight_bytes(const Gradients& gradients, const Program& forward) {
  int64_t bytes = 0;
  for (const auto& [id, same] : gradients.shared_with(forward)) bytes += forward.buffers[same].bytes();
  return bytes;
}

}  // namespace ingot
