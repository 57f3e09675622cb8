// Stacks of recurrent layers, in one direction or both.
#include "frontend/ops/recurrent.h"

#include "frontend/nnabla/function_table.h"
#include "frontend/ops/activations.h"

namespace ingot::frontend::nnabla {
namespace {

Array sigmoid(const Array& x) { return x.map(ScalarOp::Sigmoid); }
Array squash(const Array& x) { return x.map(ScalarOp::Tanh); }

struct Cell {
  int states;
  Ints gates;  ///< Where nnabla has each gate of the decomposition. None for a cell without an axis of gates.
  std::function<Arrays(Recurrence&, const std::optional<Array>& bias)> run;
};

/// From [gates, hidden, ...] to [gates * hidden, ...], in another order.
Array in_order(const Array& x, const Ints& gates) {
  Arrays parts;
  for (const int64_t gate : gates) parts.push_back(x.pick(0, gate));
  return gates.empty() ? x : concat(parts, 0);
}

/// The inputs are the data, the states, the first layer's weights, the others' if there are any, and perhaps a bias.
class Stack {
 public:
  Stack(Call& call, Cell cell)
      : call_(call),
        cell_(std::move(cell)),
        layers_(call.count("num_layers")),
        directions_(call.flag("bidirectional") ? 2 : 1),
        bias_(call.optional(cell_.states + (layers_ > 1 ? 3 : 2))) {
    require_rank(call[0], 3, "the input");
    require_rank(call[1], 4, "the state");
    hidden_ = call[1].size(3);
    for (int state = 1; state <= cell_.states; ++state)
      require_shape(call[state], {layers_, directions_, call[0].size(1), hidden_}, "the state");
    if (bias_)
      require_shape(*bias_, joined({{layers_, directions_}, Shape(gated() ? 1 : 0, 4), {hidden_}}), "the bias");
  }

  Arrays run() {
    Array x = call_[0];
    std::vector<Arrays> last(cell_.states);
    for (int64_t layer = 0; layer < layers_; ++layer) {
      Arrays outputs;
      for (int64_t direction = 0; direction < directions_; ++direction) {
        const Arrays results = run_one(x, layer, direction);
        outputs.push_back(results[0]);
        for (int state = 0; state < cell_.states; ++state) last[state].push_back(results[state + 1]);
      }
      x = concat(outputs, 2);
    }
    Arrays results = {x};
    for (const Arrays& states : last) results.push_back(stack(states, 0).reshape(call_.stored(1).shape()));
    return results;
  }

 private:
  bool gated() const { return !cell_.gates.empty(); }

  /// Each row of the weights takes the input and then the state.
  Arrays run_one(const Array& x, int64_t layer, int64_t direction) {
    const Array all = call_[cell_.states + (layer == 0 ? 1 : 2)];
    const Shape matrix = joined({Shape(gated() ? 1 : 0, std::ssize(cell_.gates)), {hidden_, x.size(2) + hidden_}});
    require_shape(all, joined({Shape(layer == 0 ? 0 : 1, layers_ - 1), {directions_}, matrix}), "the weight tensor");
    const Array weights = in_order((layer == 0 ? all : all.pick(0, layer - 1)).pick(0, direction), cell_.gates);
    Recurrence recurrence{x, weights.slice(1, 0, x.size(2)), weights.slice(1, x.size(2), hidden_)};
    for (int state = 1; state <= cell_.states; ++state)
      recurrence.states.push_back(call_[state].pick(0, layer).pick(0, direction));
    recurrence.reverse = direction == 1;
    const auto bias = bias_ ? std::optional(bias_->pick(0, layer).pick(0, direction)) : std::nullopt;
    if (bias) recurrence.input_bias = in_order(*bias, cell_.gates);
    return cell_.run(recurrence, bias);
  }

  Call& call_;
  Cell cell_;
  int64_t layers_, directions_;
  std::optional<Array> bias_;
  IndexExpr hidden_;
};

Arrays rnn_stack(Call& call) {
  const auto run = [&](Recurrence& layer, const std::optional<Array>&) {
    layer.activations = {call.choice("nonlinearity", {"tanh", "relu"}) == 0 ? squash : relu};
    return simple_rnn(layer);
  };
  return Stack(call, {1, {}, run}).run();
}

Arrays lstm_stack(Call& call) {
  const auto run = [](Recurrence& layer, const std::optional<Array>&) {
    layer.activations = {sigmoid, squash, squash};
    return lstm(layer, std::nullopt, /*coupled=*/false);
  };
  return Stack(call, {2, {0, 3, 1, 2}, run}).run();
}

/// The fourth bias is that of the state's share of the candidate.
Arrays gru_stack(Call& call) {
  const auto run = [](Recurrence& layer, const std::optional<Array>& bias) {
    layer.activations = {sigmoid, squash};
    if (bias) layer.hidden_bias = concat({bias->like(0).broadcast({2 * bias->size(1)}), bias->pick(0, 3)}, 0);
    return gru(layer, /*reset_after_product=*/true);
  };
  return Stack(call, {1, {1, 0, 2}, run}).run();
}

}  // namespace

Functions recurrent_functions() { return {{"GRU", gru_stack}, {"LSTM", lstm_stack}, {"RNN", rnn_stack}}; }

}  // namespace ingot::frontend::nnabla
