// Recurrent layers, one direction at a time. Each is a loop, with the input's share of the gates computed before it.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

using Activation = std::function<Array(const Array&)>;

struct Recurrence {
  Array x;               ///< [steps, batch, features]
  Array input_weights;   ///< [gates * hidden, features]
  Array hidden_weights;  ///< [gates * hidden, hidden]
  Arrays states;         ///< Each [batch, hidden]: the initial output, then an LSTM's cell.
  std::optional<Array> input_bias;
  std::optional<Array> hidden_bias;
  /// [batch]. Past its length, a sequence keeps its state and puts out zeros. An empty one's last state is zero too.
  std::optional<Array> lengths;
  std::vector<Activation> activations;
  std::optional<double> clip;  ///< Limits the magnitude of every gate before its activation.
  bool reverse = false;
  bool quantizes = false;  ///< An LSTM rounds its input and its state to 8 bits before it multiplies them by weights.
};

// Each gives the outputs of all steps, [steps, batch, hidden], then the last states.

/// Takes one activation.
Arrays simple_rnn(const Recurrence& layer);
/// The gates are update, reset and candidate; the activations are those of the gates and of the candidate.
Arrays gru(const Recurrence& layer, bool reset_after_product);
/// What some LSTMs do besides. Each may be empty.
struct LstmVariant {
  std::function<Array(size_t which, const Array&)> gate;  ///< Before a gate's activation.
  Activation cell, output;                                ///< Before they become the next states.
};
/// The gates are input, output, forget and candidate, and the peepholes are the first three's. The activations are
/// those of the gates, of the candidate and of the cell. A coupled cell forgets as much as it takes in.
Arrays lstm(const Recurrence& layer, const std::optional<Array>& peepholes, bool coupled,
            const LstmVariant& variant = {});

}  // namespace ingot::frontend
