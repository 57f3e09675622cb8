// RNN, GRU and LSTM.
#include "frontend/ops/recurrent.h"

#include <llvm/ADT/StringRef.h>

#include "frontend/onnx/operators/microsoft.h"
#include "frontend/ops/activations.h"
#include "frontend/ops/size_checks.h"

namespace ingot::frontend {
namespace {

/// The values of `activation_alpha` or `activation_beta`, which only the activations that have one use up.
class Coefficients {
 public:
  Coefficients(NodeContext& node, const char* name) : values_(node.attribute<Reals>(name).value_or(Reals{})) {}
  double next(double fallback) { return used_ < values_.size() ? values_[used_++] : fallback; }

 private:
  Reals values_;
  size_t used_ = 0;
};

Activation activation_named(const std::string& name, Coefficients& alphas, Coefficients& betas) {
  const auto is = [&](llvm::StringRef candidate) { return candidate.equals_insensitive(name); };
  if (is("Sigmoid")) return [](const Array& x) { return x.map(ScalarOp::Sigmoid); };
  if (is("Tanh")) return [](const Array& x) { return x.map(ScalarOp::Tanh); };
  if (is("Relu")) return relu;
  if (is("Softsign")) return softsign;
  if (is("Softplus")) return softplus;
  if (is("LeakyRelu")) return [a = alphas.next(0.01)](const Array& x) { return leaky_relu(x, a); };
  if (is("ThresholdedRelu")) return [a = alphas.next(1)](const Array& x) { return thresholded_relu(x, a); };
  if (is("Elu")) return [a = alphas.next(1)](const Array& x) { return elu(x, a); };
  if (is("Affine")) return [a = alphas.next(1), b = betas.next(0)](const Array& x) { return x * a + b; };
  if (is("HardSigmoid")) {
    return [a = alphas.next(0.2), b = betas.next(0.5)](const Array& x) { return hard_sigmoid(x, a, b); };
  }
  if (is("ScaledTanh")) {
    return [a = alphas.next(1), b = betas.next(1)](const Array& x) { return (x * b).map(ScalarOp::Tanh) * a; };
  }
  fail("the activation '", name, "' is not supported");
}

struct CellKind {
  int gates;
  int states;
  Texts activations;  ///< The defaults.
};

/// The activations of each direction.
std::vector<std::vector<Activation>> activations_of(NodeContext& node, const CellKind& kind, int directions) {
  const size_t count = kind.activations.size();
  const Texts names = node.attribute<Texts>("activations").value_or(Texts{});
  // An RNN's default lists both directions, and exporters write it out even for one.
  require(names.empty() || names.size() == count * directions || (count == 1 && names.size() == 2),
          "attribute 'activations' has ", names.size(), " entries, but needs ", count * directions);
  Coefficients alphas(node, "activation_alpha");
  Coefficients betas(node, "activation_beta");
  std::vector<std::vector<Activation>> all(directions);
  for (size_t k = 0; k < count * directions; ++k) {
    all[k / count].push_back(activation_named(names.empty() ? kind.activations[k % count] : names[k], alphas, betas));
  }
  return all;
}

bool is_batch_first(NodeContext& node) { return node.opset() >= 14 && node.flag("layout"); }

/// One direction's share of the inputs.
Recurrence layer_of(NodeContext& node, const CellKind& kind, int direction, int directions) {
  const auto steps_first = [&](const Array& x) { return is_batch_first(node) ? x.move_axis(0, 1) : x; };
  const auto share = [&](const Array& x, const Shape& shape, const char* what) {
    return fitted(x, joined({{directions}, shape}), what).pick(0, direction);
  };
  require_rank(node.input(0), 3, "the input");
  const Array x = steps_first(node.input(0));
  const IndexExpr hidden = node.integer("hidden_size", node.input(2).size(-1).constant());
  const IndexExpr width = hidden * kind.gates;
  Recurrence layer{x, share(node.input(1), {width, x.size(2)}, "W"), share(node.input(2), {width, hidden}, "R")};
  if (node.has_input(3)) {
    const Array biases = share(node.input(3), {2 * width}, "B");
    layer.input_bias = biases.slice(0, 0, width);
    layer.hidden_bias = biases.slice(0, width, width);
  }
  if (node.has_input(4)) layer.lengths = fitted(node.input(4), {x.size(1)}, "the list of lengths");
  const Shape state = {x.size(1), hidden};
  for (int position = 5; position < 5 + kind.states; ++position) {
    layer.states.push_back(node.has_input(position)
                               ? share(steps_first(node.input(position)), state, "an initial state")
                               : x.like(0).broadcast(state));
  }
  layer.clip = node.attribute<double>("clip");
  return layer;
}

Arrays run_directions(NodeContext& node, const CellKind& kind,
                      const std::function<Arrays(const Recurrence&, int direction)>& run) {
  if (node.opset() < 7) node.ignore("output_sequence");  // The node's outputs say the same.
  const int way = node.choice("direction", {"forward", "reverse", "bidirectional"});
  const int directions = way == 2 ? 2 : 1;
  const auto activations = activations_of(node, kind, directions);
  std::vector<Arrays> by_output(1 + kind.states);
  for (int direction = 0; direction < directions; ++direction) {
    Recurrence layer = layer_of(node, kind, direction, directions);
    layer.activations = activations[direction];
    layer.reverse = way == 1 || direction == 1;
    const Arrays results = run(layer, direction);
    for (size_t k = 0; k < results.size(); ++k) by_output[k].push_back(results[k]);
  }
  Arrays outputs;
  for (const Arrays& parts : by_output) {
    const Array all = stack(parts, parts[0].rank() - 2);
    outputs.push_back(is_batch_first(node) ? all.move_axis(all.rank() - 2, 0) : all);
  }
  return outputs;
}

Arrays onnx_rnn(NodeContext& node) {
  return run_directions(node, {1, 1, {"Tanh"}}, [](const Recurrence& layer, int) { return simple_rnn(layer); });
}

Arrays onnx_gru(NodeContext& node) {
  return run_directions(node, {3, 1, {"Sigmoid", "Tanh"}},
                        [&](const Recurrence& layer, int) { return gru(layer, node.flag("linear_before_reset")); });
}

template <bool quantizes>
Arrays onnx_lstm(NodeContext& node) {
  return run_directions(node, {4, 2, {"Sigmoid", "Tanh", "Tanh"}}, [&](Recurrence layer, int direction) {
    layer.quantizes = quantizes;
    std::optional<Array> peepholes = node.optional_input(7);
    if (peepholes) {
      require_shape(*peepholes, {node.input(1).size(0), 3 * layer.hidden_weights.size(1)}, "P");
      peepholes = peepholes->pick(0, direction);
    }
    return lstm(layer, peepholes, node.flag("input_forget"));
  });
}

}  // namespace

Arrays quantizing_lstm(NodeContext& node) { return onnx_lstm<true>(node); }

Operators recurrent_operators() { return {{"GRU", 3, onnx_gru}, {"LSTM", 1, onnx_lstm<false>}, {"RNN", 1, onnx_rnn}}; }

}  // namespace ingot::frontend
