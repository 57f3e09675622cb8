// Fused recurrent layers and SVDF. Their states are variable tensors.
#include "frontend/ops/recurrent.h"

#include <algorithm>
#include <cmath>

#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/normalize.h"
#include "frontend/ops/quantize.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/tables.h"
#include "frontend/tflite/int16_tables.h"
#include "frontend/tflite/operator_table.h"
#include "frontend/tflite/quantized.h"
#include "ir/limits.h"

namespace ingot::frontend::tflite {
namespace {

// Where an LSTM's inputs are. Each of the groups lists the input, forget, candidate and output gate.
constexpr size_t kInputWeights = 1, kHiddenWeights = 5, kBiases = 12, kNorms = 20;
constexpr size_t kPeepholes = 9, kProjection = 16, kProjectionBias = 17, kHidden = 18, kCell = 19;
/// The place in a group of each gate, in the order that `lstm` takes them.
constexpr std::array<size_t, 4> kGates = {0, 3, 1, 2};

Array project(const Array& x, const Array& weights) {
  return matmul(x, weights, /*transpose_a=*/false, /*transpose_b=*/true);
}

Array float_weights(const Call& call, size_t k) { return call.real(k, call.weight_codes(k)); }

/// Without an input gate, a cell takes in what it does not keep. That is the forget gate with every sign changed.
Array gate_operand(const Call& call, size_t first, size_t place) {
  return place == 0 && !call.has(kInputWeights) ? -float_weights(call, first + 1) : float_weights(call, first + place);
}

/// The gates' matrices on top of each other, joined while they are still narrow.
Array gate_weights(const Call& call, size_t first) {
  Arrays codes, scales;
  for (const size_t place : kGates) {
    const bool mirrors = place == 0 && !call.has(kInputWeights);
    const size_t k = first + (mirrors ? 1 : place);
    const Array stored = call.weight_codes(k);
    require_rank(stored, 2, "a gate's matrix");
    const Node* widening = stored.dtype() == DType::F32 ? made_by(stored.value(), ScalarOp::Cast) : nullptr;
    codes.push_back(widening ? stored.with(widening->inputs[0]) : stored);
    const Array unit = call.input(k).is_quantized() ? call.row_scales(k) : call.array(Tensor::scalar(DType::F32, 1));
    scales.push_back((mirrors ? -unit : unit).broadcast({stored.size(0), 1}));
  }
  return concat(codes, 0).cast(DType::F32) * concat(scales, 0);
}

struct LstmOptions {
  Fused activation;
  float cell_clip, projection_clip;
};

Array clipped(const Array& x, float limit) { return limit > 0 ? clip(x, -limit, limit) : x; }

Arrays float_lstm(const Call& call, const Array& x, const Arrays& states, const LstmOptions& options) {
  const Activation activation = [&](const Array& gate) { return activate(gate, options.activation); };
  Recurrence layer{x, gate_weights(call, kInputWeights), gate_weights(call, kHiddenWeights), states};
  layer.activations = {[](const Array& gate) { return gate.map(ScalarOp::Sigmoid); }, activation, activation};
  Arrays biases;
  for (const size_t place : kGates) biases.push_back(gate_operand(call, kBiases, place));
  LstmVariant variant;
  if (call.has(kNorms + 1)) {
    variant.gate = [&](size_t which, const Array& gate) {
      const size_t norm = kNorms + (call.has(kInputWeights) ? kGates[which] : std::max<size_t>(kGates[which], 1));
      return standardize(gate, {1}, 1e-8) * call.real(norm) + biases[which];
    };
  } else {
    layer.input_bias = concat(biases, 0);
  }
  variant.cell = [&](const Array& cell) { return clipped(cell, options.cell_clip); };
  variant.output = [&](const Array& output) {
    if (!call.has(kProjection)) return output;
    const Array projected = project(output, float_weights(call, kProjection));
    return clipped(call.has(kProjectionBias) ? projected + call[kProjectionBias] : projected, options.projection_clip);
  };
  std::optional<Array> peepholes;
  if (call.has(kPeepholes + 1))
    peepholes = concat(
        {gate_operand(call, kPeepholes, 0), gate_operand(call, kPeepholes, 2), gate_operand(call, kPeepholes, 1)}, 0);
  return lstm(layer, peepholes, /*coupled=*/false, variant);
}

Array saturate_16(const Array& x) { return clip(x, INT16_MIN, INT16_MAX); }

/// One input's share of all four gates, as i16 in steps of 2^-12.
Array gate_share(const Call& call, const Array& codes, const TensorDef& tensor, size_t first, bool biased) {
  const DType wide = tensor.dtype == DType::I16 ? DType::I64 : DType::I32;
  Arrays weights, biases;
  std::vector<double> factors;
  for (size_t gate = 0; gate < 4; ++gate) {
    const Quantization q = call.input(first + gate).quantization();
    require(q.zero_point == 0, "its weights must have the zero point 0");
    require_rank(weights.emplace_back(call[first + gate]), 2, "a gate's matrix");
    biases.push_back(call[kBiases + gate].cast(wide));
    Budget::spend(Budget::Bytes, weights.back().size(0).constant() * size_of(DType::F64));
    factors.insert(factors.end(), weights.back().size(0).constant(), scale_of(tensor) * q.scale * 0x1p12);
  }
  const Array sums = project(steps_of(codes, tensor, wide), concat(weights, 0).cast(wide));
  return saturate_16(rescale(biased ? sums + concat(biases, 0) : sums, factors)).cast(DType::I16);
}

/// The input's share is computed within the loop, where it needs the memory of one step only.
Arrays integer_lstm(const Call& call, const Array& x, const Arrays& states, const LstmOptions& options) {
  require(call.has(kInputWeights) && !call.has(kPeepholes + 1) && !call.has(kProjection) && !call.has(kNorms + 1) &&
              options.activation == Fused::Tanh,
          "an integer LSTM must have an input gate and tanh, and no peepholes, projection or layer norm");
  const float cell_scale = call.input(kCell).quantization().scale;
  const auto body = [&](const IndexExpr& trip, const Values& carried) {
    const Array from_input = gate_share(call, x.pick(0, trip), call.input(0), kInputWeights, /*biased=*/true);
    const Array from_hidden =
        gate_share(call, x.with(carried[0]), call.input(kHidden), kHiddenWeights, /*biased=*/false);
    const Array sums = saturate_16(from_input.cast(DType::I32) + from_hidden.cast(DType::I32)).cast(DType::I16);
    const Arrays gates = split(sums, 1, Shape(4, states[1].size(1)));
    const auto steps = [&](size_t which) { return in_table_steps(gates[which].cast(DType::I32), -12); };
    const Array kept = saturate_16(rescale(logistic_16(steps(1)) * x.with(carried[1]).cast(DType::I32), 0x1p-15));
    const Array added = saturate_16(rescale(logistic_16(steps(0)) * tanh_16(steps(2)), 0x1p-30 / cell_scale));
    Array cell = saturate_16(kept + added);
    if (options.cell_clip > 0) {
      const double limit = std::floor(std::min<double>(options.cell_clip / static_cast<double>(cell_scale), INT16_MAX));
      cell = clip(cell, -limit, limit);
    }
    cell = cell.cast(DType::I16);
    const Array product = tanh_16(in_table_steps(cell.cast(DType::I32), power_of(cell_scale))) * logistic_16(steps(3));
    const Array hidden = store_codes(rescale(product, 0x1p-30 / scale_of(call.input(kHidden))), call.input(kHidden));
    return values_of({hidden, cell, hidden});
  };
  const Arrays results = x.with(call.builder().loop(x.size(0), values_of(states), body));
  return {results[2], results[0], results[1]};
}

/// x is [steps, batch, features].
Array run_lstm(const Call& call, const Array& x, const LstmOptions& options) {
  require_rank(x, 3, "the input");
  const auto state = [&](size_t k) { return reshape_inferring(call[k], {x.size(1), -1}); };
  const Arrays results =
      (call.is_quantized() ? integer_lstm : float_lstm)(call, x, {state(kHidden), state(kCell)}, options);
  call.update(kHidden, results[1]);
  call.update(kCell, results[2]);
  return results[0];
}

Array swap_unless(bool time_major, const Array& x) { return time_major ? x : x.transpose({1, 0, 2}); }

Results sequence_lstm(const Call& call) {
  const auto& o = call.options<flat::SequenceLstm>();
  require(!o.diagonal(), "diagonal recurrent weights are not supported");
  const LstmOptions options{fused(o.activation()), o.cell_clip(), o.projection_clip()};
  return swap_unless(o.time_major(), run_lstm(call, swap_unless(o.time_major(), call[0]), options));
}

Results lstm_step(const Call& call) {
  const auto& o = call.options<flat::Lstm>();
  require(o.basic() == 0, "the basic kernel is not supported");
  require_plain(call);
  return run_lstm(call, call[0].unsqueeze(0), {fused(o.activation()), o.cell_clip(), o.projection_clip()}).pick(0, 0);
}

Array run_rnn(const Call& call, const Array& x, Fused activation) {
  require_plain(call);
  require_rank(x, 3, "the input");
  Recurrence layer{x, float_weights(call, 1), float_weights(call, 2), {call[4]}, call[3]};
  layer.activations = {[&](const Array& sum) { return activate(sum, activation); }};
  const Arrays results = simple_rnn(layer);
  call.update(4, results[1]);
  return results[0];
}

Results sequence_rnn(const Call& call) {
  const auto& o = call.options<flat::SequenceRnn>();
  return swap_unless(o.time_major(), run_rnn(call, swap_unless(o.time_major(), call[0]), fused(o.activation())));
}

Results rnn_step(const Call& call) {
  return run_rnn(call, call[0].unsqueeze(0), fused(call.options<flat::Rnn>().activation())).pick(0, 0);
}

/// Each filter sees the input through its feature weights, and its own last results through its time weights. Each
/// unit sums `rank` filters. The integer kernel has no activation, and wraps the state when it adds the zero point.
Results svdf(const Call& call) {
  constexpr size_t kFeature = 1, kTime = 2, kBias = 3, kMemory = 4;
  const auto& o = call.options<flat::Svdf>();
  const bool whole = call.is_quantized();
  const auto weights = [&](size_t k) { return whole ? call[k].cast(DType::I32) : float_weights(call, k); };
  const auto factor = [&](size_t a, size_t b, const TensorDef& to) {
    return scale_of(call.input(a)) * scale_of(call.input(b)) / scale_of(to);
  };
  require_rank(call[0], 2, "the input");
  require_rank(call[kTime], 2, "the matrix of time weights");
  const TensorDef& state = call.input(kMemory);
  Array features = project(whole ? steps_of(call, 0) : call[0], weights(kFeature));
  if (whole) {
    features = clamp_to(rescale(features, factor(0, kFeature, state)), limits_of(state.dtype));
    features = (features + static_cast<double>(state.quantization().zero_point)).cast(state.dtype);
  }
  const Shape taps = call[kTime].shape(),
              shape = {call[0].size(0), exact_div(taps[0], o.rank(), "the number of filters")};
  const Array older = call[kMemory].reshape({shape[0], taps[0], taps[1]}).slice(2, 1, taps[1] - 1);
  const Array memory = concat({older, features.unsqueeze(2)}, 2);
  call.update(kMemory, memory);
  const Shape extents = {o.rank(), taps[1]}, i = axes_of(shape), r = reduction_axes_of(extents);
  const IndexExpr filter = i[1] * o.rank() + r[0];
  Array sums = contract(whole ? steps_of(memory, state) : memory, weights(kTime), shape, extents,
                        {{i[0], filter, r[1]}}, {{filter, r[1]}});
  if (call.has(kBias)) sums = sums + call[kBias];
  return whole ? store_codes(rescale(sums, factor(kMemory, kTime, call.output())), call.output())
               : activate(sums, fused(o.activation()));
}

}  // namespace

Operators recurrent_operators() {
  return {{"LSTM", lstm_step},
          {"RNN", rnn_step},
          {"SVDF", svdf},
          {"UNIDIRECTIONAL_SEQUENCE_LSTM", sequence_lstm},
          {"UNIDIRECTIONAL_SEQUENCE_RNN", sequence_rnn}};
}

}  // namespace ingot::frontend::tflite
