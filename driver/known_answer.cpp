#include "driver/known_answer.h"

#include <llvm/ADT/STLExtras.h>

#include "driver/compare.h"
#include "driver/steps.h"
#include "driver/test_data.h"
#include "ir/evaluate.h"

namespace ingot {
namespace {

constexpr uint32_t kStatefulSteps = 8;

/// By the name of the input.
using StateValues = std::map<std::string, Tensor>;

StateValues after_reset(const Graph& graph) {
  StateValues values;
  for (const State& state : graph.states) {
    Ints shape;  // A cache starts empty.
    for (const IndexExpr& size : graph.input(state.input)->shape)
      shape.push_back(size.is_constant() ? size.constant() : 0);
    const Access spread{broadcast_index(axes_of(to_shape(shape)), to_shape(state.start.shape()))};
    values[state.input] = evaluate_view(state.start, shape, spread, Tensor(state.start.dtype(), {}));
  }
  return values;
}

std::vector<NamedTensor> evaluate_step(const Graph& graph, const std::vector<Tensor>& given, StateValues& states) {
  std::vector<Tensor> inputs;
  auto next = given.begin();
  for (const std::string& name : graph.input_names) inputs.push_back(states.contains(name) ? states[name] : *next++);
  const std::vector<Tensor> results = evaluate(graph, inputs);
  std::vector<NamedTensor> outputs;
  for (const auto& [name, result] : llvm::zip(graph.output_names, results)) {
    const auto state = std::ranges::find(graph.states, name, &State::output);
    if (state == graph.states.end()) {
      outputs.push_back({name, result});
    } else {
      states[state->input] = result;
    }
  }
  return outputs;
}

std::vector<Tensor> stacked(const std::vector<std::vector<NamedTensor>>& steps) {
  std::vector<Tensor> tensors;
  for (const NamedTensor& array : stack_steps(steps)) tensors.push_back(array.tensor);
  return tensors;
}

// The last bits of a sum can tip the rounding to a narrow float, which then is off by a whole step.
double least_tolerance(DType dtype) {
  return dtype == DType::F16 ? 1.0 / 1024 : dtype == DType::BF16 ? 1.0 / 128 : is_narrow(dtype) ? 1.0 / 4 : 0;
}

}  // namespace

Steps made_up_steps(const Graph& graph) {
  const auto is_cache = [&](const State& state) { return !is_static(graph.input(state.input)->shape); };
  // Inputs of the largest size may fill a cache at once.
  const uint32_t count = graph.states.empty() || llvm::any_of(graph.states, is_cache) ? 1 : kStatefulSteps;
  Steps steps;
  for (uint32_t seed = 1; seed <= count; ++seed) steps.push_back(made_up_inputs(graph, seed));
  return steps;
}

KnownAnswer known_answer(const Graph& graph, const Steps& steps, double tolerance) {
  StateValues states = after_reset(graph);
  std::vector<std::vector<NamedTensor>> inputs, outputs;
  for (const std::vector<Tensor>& step : steps) {
    std::vector<NamedTensor>& given = inputs.emplace_back();
    for (const Tensor& tensor : step) given.push_back({"", tensor});
    try {
      outputs.push_back(evaluate_step(graph, step, states));
    } catch (const Error& error) {
      fail("the model fails on the inputs of its self-test: ", error.what(), "; give others with --inputs");
    }
  }
  KnownAnswer known{std::ssize(steps), stacked(inputs), stacked(outputs)};
  for (const Tensor& output : known.outputs) {
    known.allowed_errors.push_back(std::max(tolerance, least_tolerance(output.dtype())) *
                                   largest_finite_magnitude(output));
  }
  return known;
}

}  // namespace ingot
