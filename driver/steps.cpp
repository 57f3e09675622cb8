#include "driver/steps.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "frontend/fit_array.h"

namespace ingot {
namespace {

Tensor step_of(const Tensor& array, int64_t step) {
  const size_t length = array.bytes().size() / array.shape()[0];
  return Tensor::from_bytes(array.dtype(), {array.shape().begin() + 1, array.shape().end()},
                            array.bytes().substr(step * length, length));
}

}  // namespace

std::vector<std::string> open_inputs(const Graph& graph) {
  std::vector<std::string> names = graph.input_names;
  std::erase_if(names, [&](const std::string& name) { return graph.is_state_input(name); });
  return names;
}

std::vector<std::string> open_outputs(const Graph& graph) {
  std::vector<std::string> names = graph.output_names;
  std::erase_if(names, [&](const std::string& name) { return graph.is_state_output(name); });
  return names;
}

std::vector<NamedTensor> first_step(const std::vector<NamedTensor>& arrays) {
  require(!arrays.empty(), "--steps needs an array to count the steps by");
  std::vector<NamedTensor> first;
  for (const auto& [name, array] : arrays) {
    require(!array.shape().empty() && array.shape()[0] > 0, "with --steps, the array '", name,
            "' needs a leading axis of at least one step, but it is ", array.type());
    const NamedTensor& other = arrays[0];
    require(array.shape()[0] == other.tensor.shape()[0], "with --steps, the arrays need the same first axis, but '",
            other.name, "' is ", other.tensor.type(), " and '", name, "' is ", array.type());
    first.push_back({name, step_of(array, 0)});
  }
  return first;
}

Steps all_steps(const Model& model, const std::vector<NamedTensor>& arrays) {
  Steps steps(arrays[0].tensor.shape()[0], model.inputs);
  const std::vector<std::string> inputs = open_inputs(model.graph);
  for (const auto& [array_name, array] : arrays) {
    const std::string& name = model.input_of.at(array_name);
    const size_t position = std::ranges::find(inputs, name) - inputs.begin();
    std::vector<std::string> noted;  // When the model was read.
    const Tensor fitted = position < inputs.size() ? frontend::fit_array(array, model.inputs[position].dtype(),
                                                                         frontend::array_for(name), noted)
                                                   : array;
    for (int64_t step = 0; step < std::ssize(steps); ++step) {
      const Tensor value = step_of(fitted, step);
      if (position < inputs.size()) steps[step][position] = value;
      require(!model.bound.contains(name) || value == step_of(array, 0), "input '", name,
              "' decides a shape or axes, so it must be the same at every step, but it changes at step ", step);
    }
  }
  return steps;
}

std::vector<NamedTensor> stack_steps(const std::vector<std::vector<NamedTensor>>& outputs) {
  std::vector<NamedTensor> stacked;
  for (const auto& [k, first] : llvm::enumerate(outputs[0])) {
    std::string bytes;
    for (const auto& [step, each] : llvm::enumerate(outputs)) {
      require(each[k].tensor.shape() == first.tensor.shape(), "output '", first.name, "' is ", first.tensor.type(),
              " at step 0 and ", each[k].tensor.type(), " at step ", step, ", which one array cannot hold");
      bytes += each[k].tensor.bytes();
    }
    Ints shape = first.tensor.shape();
    shape.insert(shape.begin(), std::ssize(outputs));
    stacked.push_back({first.name, Tensor::from_bytes(first.tensor.dtype(), shape, bytes)});
  }
  return stacked;
}

}  // namespace ingot
