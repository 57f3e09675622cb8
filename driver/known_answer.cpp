#include "driver/known_answer.h"

#include <llvm/ADT/STLExtras.h>

#include "driver/compare.h"
#include "driver/steps.h"
#include "driver/test_data.h"
#include "ir/evaluate_steps.h"
#include "ir/extern.h"
#include "ir/text.h"
#include "passes/pipeline.h"

namespace ingot {
namespace {

constexpr uint32_t kStatefulSteps = 8;

std::vector<Tensor> stacked(const Steps& steps, const std::vector<std::string>& names) {
  std::vector<std::vector<NamedTensor>> named(steps.size());
  for (const auto& [step, arrays] : llvm::zip(steps, named)) {
    for (const auto& [name, tensor] : llvm::zip(names, step)) arrays.push_back({name, tensor});
  }
  std::vector<Tensor> tensors;
  for (const NamedTensor& array : stack_steps(named)) tensors.push_back(array.tensor);
  return tensors;
}

// Some passes change how sums round, which a later quantization would turn into whole steps.
Steps evaluate_as_compiled(const Graph& graph, const Steps& steps, const PipelineOptions& options) {
  for_each_node(graph.body, [](const Node& node) {
    if (node.callee)
      fail("--self-test works out its answer without building anything, but ", node.callee->op,
           " is only C++; also define it as a graph, or check the model with `ingot verify`");
  });
  Graph copy = parse_graph(print_graph(graph), "");
  run_graph_passes(copy, options);
  try {
    return evaluate_steps(copy, steps);
  } catch (const Error& error) {
    fail("the model fails on the inputs of its self-test: ", error.what(), "; give others with --inputs");
  }
}

}  // namespace

Steps made_up_steps(const Graph& graph) {
  int64_t count = graph.states.empty() ? 1 : kStatefulSteps;
  for (const State& state : graph.states) {
    // Inputs of the largest size may fill a cache in fewer.
    for (const auto& [before, after] : llvm::zip(graph.input(state.input)->shape, graph.output(state.output)->shape)) {
      if (const int64_t growth = (after - before).range().hi; growth > 0)
        count = std::clamp<int64_t>(before.range().hi / growth, 1, count);
    }
  }
  Steps steps;
  for (uint32_t seed = 1; seed <= count; ++seed) steps.push_back(made_up_inputs(graph, seed));
  return steps;
}

KnownAnswer known_answer(const Graph& graph, const Steps& steps, const PipelineOptions& options, double tolerance) {
  KnownAnswer known{std::ssize(steps), stacked(steps, graph.input_names),
                    stacked(evaluate_as_compiled(graph, steps, options), open_outputs(graph))};
  for (const Tensor& output : known.outputs) known.allowed_errors.push_back(allowed_error(output, tolerance));
  return known;
}

}  // namespace ingot
