#include "frontend/ops/recurrent.h"

#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/quantize.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/size_checks.h"

namespace ingot::frontend {
namespace {

/// From the input's share of the gates and the states to the next states.
using Cell = std::function<Arrays(const Array& from_input, const Arrays& states)>;

Array project(const Array& x, const Array& weights, const std::optional<Array>& bias = {}) {
  const Array product = matmul(x, weights, /*transpose_a=*/false, /*transpose_b=*/true);
  return bias ? product + *bias : product;
}

Array factor(const Recurrence& layer, const Array& x) { return layer.quantizes ? quantize_dynamically(x).real() : x; }

std::optional<Array> both_biases(const Recurrence& layer) {
  if (layer.input_bias && layer.hidden_bias) return *layer.input_bias + *layer.hidden_bias;
  return layer.input_bias ? layer.input_bias : layer.hidden_bias;
}

Array activate(const Recurrence& layer, size_t which, const Array& gate) {
  return layer.activations[which](layer.clip ? clip(gate, -*layer.clip, *layer.clip) : gate);
}

Arrays split_gates(const Array& gates, int count) {
  const int axis = gates.rank() - 1;
  return split(gates, axis, Shape(count, floor_div(gates.size(axis), count)));
}

Arrays run(const Recurrence& layer, const std::optional<Array>& bias, const Cell& cell) {
  const Array& x = layer.x;
  const Array from_input = project(factor(layer, x), layer.input_weights, bias);
  const IndexExpr& steps = x.size(0);
  const auto body = [&](const IndexExpr& trip, const Values& carried) {
    const IndexExpr step = layer.reverse ? steps - 1 - trip : trip;
    Arrays next = cell(from_input.pick(0, step), x.with(carried));
    Array output = next[0];
    if (layer.lengths) {
      const Array running = less(number_like(*layer.lengths, step), layer.lengths->along(0, 2));
      output = where(running, output, 0);
      for (size_t i = 0; i < next.size(); ++i) next[i] = where(running, next[i], x.with(carried[i]));
    }
    next.push_back(output);
    return values_of(next);
  };
  Arrays results = x.with(x.builder().loop(steps, values_of(layer.states), body));
  const Array outputs = layer.reverse ? results.back().flip(0) : results.back();
  results.pop_back();
  if (layer.lengths) {
    check_lengths(*layer.lengths, steps);
    const Array ran = less(0, layer.lengths->along(0, 2));
    for (Array& state : results) state = where(ran, state, 0);
  }
  results.insert(results.begin(), outputs);
  return results;
}

Array blend(const Array& update, const Array& candidate, const Array& state) {
  return (1 - update) * candidate + update * state;
}

Arrays gru_reset_after(const Recurrence& layer) {
  return run(layer, layer.input_bias, [&](const Array& from_input, const Arrays& states) {
    const Arrays input = split_gates(from_input, 3);
    const Arrays hidden = split_gates(project(states[0], layer.hidden_weights, layer.hidden_bias), 3);
    const Array update = activate(layer, 0, input[0] + hidden[0]);
    const Array reset = activate(layer, 0, input[1] + hidden[1]);
    return Arrays{blend(update, activate(layer, 1, input[2] + reset * hidden[2]), states[0])};
  });
}

/// The candidate needs the reset gate first, so this takes two products.
Arrays gru_reset_before(const Recurrence& layer) {
  const IndexExpr& width = layer.hidden_weights.size(1);
  const Arrays weights = split(layer.hidden_weights, 0, {2 * width, width});
  return run(layer, both_biases(layer), [&](const Array& from_input, const Arrays& states) {
    const Arrays input = split(from_input, 1, {2 * width, width});
    const Arrays gates = split_gates(activate(layer, 0, project(states[0], weights[0], input[0])), 2);
    const Array candidate = activate(layer, 1, project(gates[1] * states[0], weights[1], input[1]));
    return Arrays{blend(gates[0], candidate, states[0])};
  });
}

}  // namespace

Arrays simple_rnn(const Recurrence& layer) {
  return run(layer, both_biases(layer), [&](const Array& from_input, const Arrays& states) {
    return Arrays{activate(layer, 0, project(states[0], layer.hidden_weights, from_input))};
  });
}

Arrays gru(const Recurrence& layer, bool reset_after_product) {
  return reset_after_product ? gru_reset_after(layer) : gru_reset_before(layer);
}

Arrays lstm(const Recurrence& layer, const std::optional<Array>& peepholes, bool coupled, const LstmVariant& variant) {
  const Arrays peeps = peepholes ? split_gates(*peepholes, 3) : Arrays{};
  return run(layer, both_biases(layer), [&](const Array& from_input, const Arrays& states) {
    const Arrays gates = split_gates(project(factor(layer, states[0]), layer.hidden_weights, from_input), 4);
    const auto gate = [&](size_t which, const Array& cell) {
      const bool candidate = which == 3;
      const Array sum = peepholes && !candidate ? gates[which] + peeps[which] * cell : gates[which];
      return activate(layer, candidate ? 1 : 0, variant.gate ? variant.gate(which, sum) : sum);
    };
    const Array input = gate(0, states[1]);
    const Array kept = (coupled ? 1 - input : gate(2, states[1])) * states[1];
    const Array sum = kept + input * gate(3, states[1]), cell = variant.cell ? variant.cell(sum) : sum;
    const Array open = gate(1, cell), output = open * layer.activations[2](cell);
    return Arrays{variant.output ? variant.output(output) : output, cell};
  });
}

}  // namespace ingot::frontend
