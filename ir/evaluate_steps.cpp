#include "ir/evaluate_steps.h"

#include <algorithm>

#include "ir/evaluate.h"
#include "ir/observe.h"

namespace ingot {
namespace {

// A cache starts empty.
Tensor start_of(const Graph& graph, const State& state) {
  Ints shape;
  for (const IndexExpr& extent : graph.input(state.input)->shape) shape.push_back(extent.range().lo);
  const Access read{broadcast_index(axes_of(to_shape(shape)), state.start.type().shape)};
  return evaluate_view(state.start, shape, read, Tensor(state.start.dtype(), {}));
}

}  // namespace

std::vector<std::vector<Tensor>> evaluate_steps(const Graph& graph, const std::vector<std::vector<Tensor>>& steps,
                                                const StepObserver& observer) {
  std::map<std::string, Tensor> kept;
  for (const State& state : graph.states) kept[state.input] = start_of(graph, state);
  std::vector<std::vector<Tensor>> outputs;
  for (const std::vector<Tensor>& given : steps) {
    std::vector<Tensor> inputs;
    auto next = given.begin();
    for (const std::string& name : graph.input_names) inputs.push_back(kept.contains(name) ? kept[name] : *next++);
    const std::vector<Tensor> results =
        evaluate_observed(graph, inputs, observer ? std::bind_front(observer, outputs.size()) : ValueObserver());
    outputs.emplace_back();
    for (size_t k = 0; k < results.size(); ++k) {
      const auto state = std::ranges::find(graph.states, graph.output_names[k], &State::output);
      (state == graph.states.end() ? outputs.back().emplace_back() : kept[state->input]) = results[k];
    }
  }
  return outputs;
}

}  // namespace ingot
