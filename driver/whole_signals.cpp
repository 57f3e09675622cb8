#include "driver/whole_signals.h"

#include <llvm/ADT/STLExtras.h>

#include "driver/steps.h"
#include "ir/evaluate.h"
#include "ir/text.h"

namespace ingot {
namespace {

/// `count` positions from `first` on, with `fill` past the end.
Tensor stretch_of(const Tensor& x, int axis, int64_t first, int64_t count, const Tensor& fill) {
  Ints shape = x.shape();
  shape[axis] = count;
  Access access{axes_of(to_shape(shape))};
  access.index[axis] = access.index[axis] + first;
  access.keep_within(access.index[axis], x.shape()[axis]);
  return evaluate_view(x, shape, access, fill);
}

Tensor silence_of(const Graph& graph, const std::string& input) {
  const Quantization scale = graph.quantization.find(input, /*is_output=*/false).value_or(Quantization{});
  return Tensor::scalar(graph.input(input)->dtype, static_cast<double>(scale.zero_point));
}

}  // namespace

WholeSignals::WholeSignals(const Model& model) : streams_(model.graph.streams), reach_(model.reach) {
  const Graph& graph = model.graph;
  const auto axis_of = [&](const std::string& input) { return streams_.inputs.at(input).axis; };
  const auto hop_of = [&](const std::string& input) { return graph.input(input)->shape[axis_of(input)].constant(); };
  const std::vector<std::string> inputs = open_inputs(graph);
  bool whole_hops = true;
  for (const auto& [name, signal] : llvm::zip(inputs, model.inputs)) {
    if (!streams_.inputs.contains(name)) continue;
    const int64_t length = signal.shape()[axis_of(name)], hop = hop_of(name);
    signal_steps_ = std::max(signal_steps_, ceil_div(length, hop).constant());
    whole_hops &= length % hop == 0;
  }

  int64_t count = signal_steps_;
  for (const std::string& name : graph.output_names) {
    if (!reach_.contains(name)) {
      if (!whole_hops && !graph.is_state_output(name))
        notes_.push_back(cat("output ", quote(name), " is taken after silence has filled the signal's last hop"));
      continue;
    }
    const auto [length, settled] = reach_.at(name);
    const auto [axis, delay] = streams_.outputs.at(name);
    count = std::max(count, ceil_div(length + delay, graph.output(name)->shape[axis]).constant());
    if (settled == length) continue;
    notes_.push_back(cat("the last ", length - settled, " of the ", length, " positions of output ", quote(name),
                         " look past the signal's end, where the model pads and a stream reads silence; `verify` "
                         "leaves them out"));
  }

  steps_.assign(count, model.inputs);
  for (const auto& [k, name] : llvm::enumerate(inputs)) {
    if (!streams_.inputs.contains(name)) continue;
    const int64_t hop = hop_of(name);
    for (int64_t step = 0; step < count; ++step)
      steps_[step][k] = stretch_of(model.inputs[k], axis_of(name), step * hop, hop, silence_of(graph, name));
  }
}

std::vector<NamedTensor> WholeSignals::join(const std::vector<std::vector<NamedTensor>>& outputs) const {
  std::vector<NamedTensor> joined = outputs[signal_steps_ - 1];
  for (const auto& [output, stacked] : llvm::zip(joined, stack_steps(outputs))) {
    if (!reach_.contains(output.name)) continue;
    const auto [axis, delay] = streams_.outputs.at(output.name);
    Ints shape = output.tensor.shape();
    const int64_t hop = std::exchange(shape[axis], reach_.at(output.name).length);
    Shape index = axes_of(to_shape(shape));
    const IndexExpr position = index[axis] + delay;
    index[axis] = mod(position, hop);
    index.insert(index.begin(), floor_div(position, hop));
    output.tensor = evaluate_view(stacked.tensor, shape, {index}, stacked.tensor);
  }
  return joined;
}

Tensor WholeSignals::settled_part(const std::string& output, const Tensor& whole) const {
  if (!reach_.contains(output)) return whole;
  const int axis = streams_.outputs.at(output).axis;
  const auto [length, settled] = reach_.at(output);
  require(settled > 0, "all of output ", quote(output), " looks past the signal's end; give a longer signal");
  // An answer of another shape is left to mismatch.
  const bool fits = axis < std::ssize(whole.shape()) && whole.shape()[axis] == length;
  return fits ? stretch_of(whole, axis, 0, settled, whole) : whole;
}

}  // namespace ingot
