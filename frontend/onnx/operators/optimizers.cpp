// The optimizers of ai.onnx.preview.training. Each takes a rate, a step number, tensors, their gradients and state.
#include "frontend/onnx/operator_table.h"

namespace ingot::frontend {
namespace {

using enum ScalarOp;

struct Update {
  Array rate;
  Array step;
  Array x;
  Array gradient;  ///< With that of the norm penalty.
  Arrays state;
};

/// Applies `rule`, which gives the new tensor and then its new state, to every tensor.
Arrays update_all(NodeContext& node, size_t states, const std::function<Arrays(const Update&)>& rule) {
  const Arrays inputs = node.inputs(2);
  const size_t count = inputs.size() / (states + 2);
  require(count * (states + 2) == inputs.size(), "it needs ", states + 2, " inputs for each tensor");
  const double penalty = node.real("norm_coefficient", 0);
  Arrays outputs(count * (states + 1), inputs[0]);
  for (size_t k = 0; k < count; ++k) {
    const Array& x = inputs[k];
    const auto scalar = [&](int position) { return node.input(position).reshape({}).cast(x.dtype()); };
    Update update{scalar(0), scalar(1), x, x * penalty + inputs[count + k]};
    for (size_t kind = 0; kind < states; ++kind) update.state.push_back(inputs[(2 + kind) * count + k]);
    const Arrays results = rule(update);
    for (size_t kind = 0; kind <= states; ++kind) outputs[kind * count + k] = results[kind];
  }
  return outputs;
}

Arrays adagrad(NodeContext& node) {
  return update_all(node, 1, [&](const Update& now) -> Arrays {
    const Array rate = now.rate / (now.step * node.real("decay_factor", 0) + 1);
    const Array squares = now.state[0] + now.gradient * now.gradient;
    const Array direction = now.gradient / (squares.map(Sqrt) + node.real("epsilon", 1e-6));
    return {now.x - rate * direction, squares};
  });
}

Arrays adam(NodeContext& node) {
  const double alpha = node.real("alpha", double{0.9F});
  const double beta = node.real("beta", double{0.999F});
  return update_all(node, 2, [&](const Update& now) -> Arrays {
    const auto average = [](const Array& old, const Array& term, double decay) {
      const Array kept = old * decay;
      return kept + term * (1 - decay);
    };
    const Array mean = average(now.state[0], now.gradient, alpha);
    const Array squares = average(now.state[1], now.gradient * now.gradient, beta);
    const Array bias = 1 - combine(Pow, alpha, now.step);
    const Array correction = (1 - combine(Pow, beta, now.step)).map(Sqrt) / bias;
    const Array rate = now.rate * where(less(0, now.step), correction, 1);
    const Array direction = mean / (squares.map(Sqrt) + node.real("epsilon", 1e-6));
    return {(now.x - rate * direction) * (1 - node.real("norm_coefficient_post", 0)), mean, squares};
  });
}

Arrays momentum(NodeContext& node) {
  const double alpha = node.real("alpha");
  const bool nesterov = node.choice("mode", {"standard", "nesterov"}) == 1;
  return update_all(node, 1, [&](const Update& now) -> Arrays {
    const Array push = where(less(0, now.step), now.gradient * node.real("beta"), now.gradient);
    const Array velocity = now.state[0] * alpha + push;
    return {now.x - now.rate * (nesterov ? now.gradient + velocity * alpha : velocity), velocity};
  });
}

}  // namespace

Operators optimizer_operators() { return {{"Adagrad", 1, adagrad}, {"Adam", 1, adam}, {"Momentum", 1, momentum}}; }

}  // namespace ingot::frontend
