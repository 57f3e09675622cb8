// If, Loop and Scan.
#include <llvm/ADT/STLExtras.h>

#include <limits>

#include "frontend/onnx/operator_table.h"

namespace ingot::frontend {
namespace {

constexpr int64_t kMaxTrips = std::numeric_limits<int32_t>::max();
constexpr int64_t kMaxUnrolledTrips = 4096;
/// A larger trip count on a loop that can end early stands for "no limit", and is no size to plan memory for.
constexpr int64_t kMaxPlannedTrips = int64_t{1} << 20;

bool same_types(const Data& a, const Data& b) {
  return std::ranges::equal(a, b, [](const Datum& left, const Datum& right) {
    return left.index() == right.index() &&
           std::ranges::equal(tensors_in({left}), tensors_in({right}),
                              [](Value x, Value y) { return x->dtype == y->dtype && x->shape == y->shape; });
  });
}

Array condition_in(const Array& x) {
  require(x.dtype() == DType::Bool && element_count(x.shape()) == 1, "the condition is ", *x.value(),
          ", but must be one bool");
  return x.reshape({});
}

std::optional<bool> decided(Integers& integers, const Array& condition) {
  const std::optional<Tensor> value = integers.constant(condition_in(condition).value());
  return value ? std::optional(value->as_int() != 0) : std::nullopt;
}

Data onnx_if(NodeContext& node) {
  const Array condition = condition_in(node.input(0));
  const GraphDef& if_true = node.graph("then_branch");
  const GraphDef& if_false = node.graph("else_branch");
  if (const std::optional<bool> known = decided(node.integers(), condition)) {
    return node.call(*known ? if_true : if_false, {});
  }
  std::optional<Data> pattern;
  const auto branch = [&](const GraphDef& graph) {
    const Data outputs = node.call(graph, {});
    require(!pattern || same_types(*pattern, outputs), "the branches give different types or shapes");
    pattern = outputs;
    return tensors_in(outputs);
  };
  try {
    const Values results =
        node.builder().branch(condition.value(), [&] { return branch(if_true); }, [&] { return branch(if_false); });
    return refill(*pattern, results);
  } catch (const NeedsConstant&) {
    throw;
  } catch (const Error& error) {
    // A branch need make sense only for the inputs that take it.
    node.importer().needs_constant(error.what(), {condition.value()});
  }
}

/// An ONNX Loop becomes a `loop` if every trip has the same types. Otherwise it is unrolled.
class LoopReader {
 public:
  explicit LoopReader(NodeContext& node) : node_(&node), body_(&node.graph("body")) {
    for (int position = 2; position < node.input_count(); ++position) initial_.push_back(node.datum(position));
    require(body_->outputs.size() > initial_.size(), "the body has too few outputs");
    require(node.has_input(0) || node.has_input(1), "it has neither a trip count nor a condition");
    stacks_ = body_->outputs.size() - 1 - initial_.size();
  }

  Data read() {
    NodeContext& node = *node_;
    const IndexExpr trips = trip_count();
    const Behaviour behaviour = try_body(trips);
    if (!behaviour.regular) return unroll(trips);
    const bool starts = !node.has_input(1) || decided(node.integers(), node.input(1)).value_or(false);
    if (behaviour.never_stops && starts) return roll(trips, /*conditional=*/false);
    if (behaviour.never_stops && stacks_ > 0) return roll(node.int_input(1) == 0 ? 0 : trips, /*conditional=*/false);
    return stacks_ > 0 && trips.range().hi > kMaxPlannedTrips ? unroll(trips) : roll(trips, /*conditional=*/true);
  }

 private:
  struct Trip {
    Array goes_on;
    Data carried;
    Data rows;
  };
  struct Behaviour {
    bool regular = false;
    bool never_stops = false;
  };

  IndexExpr trip_count() const {
    if (!node_->has_input(0)) return kMaxTrips;
    const Array count = node_->input(0).reshape({});
    if (stacks_ > 0) return clamp(node_->index_input(0), 0, kMaxTrips);
    return node_->integers().clamped(count.value(), 0, {0, kMaxTrips});
  }

  /// Within the body the condition always holds, so a body that hands it on is seen never to stop.
  Trip call(Importer& importer, const IndexExpr& trip, const Data& carried) const {
    Builder& builder = importer.builder;
    const Array yes(builder, builder.scalar(DType::Bool, 1));
    Data inputs = {builder.iota(DType::I64, {}, trip),
                   (node_->has_input(1) ? yes.reshape(node_->input(1).shape()) : yes).value()};
    llvm::append_range(inputs, carried);
    const Data outputs = importer.import_graph(*body_, inputs, node_->scope().inner());
    const auto rows = outputs.begin() + 1 + std::ssize(carried);
    return {node_->has_input(1) ? condition_in(yes.with(tensor_in(outputs[0], "the condition"))) : yes,
            {outputs.begin() + 1, rows},
            {rows, outputs.end()}};
  }

  /// Reads the body into a region that is then thrown away.
  Behaviour try_body(const IndexExpr& trips) const {
    Region scratch;
    Importer trial(node_->importer().model(), scratch);
    Values arguments;
    for (const Value value : tensors_in(initial_)) arguments.push_back(scratch.add_argument(*value));
    try {
      const Trip trip = call(trial, counter("$trip", max(trips, 2)), refill(initial_, arguments));
      const bool rows_fixed =
          llvm::all_of(trip.rows, [](const Datum& row) { return is_static(tensor_in(row, "a scan output")->shape); });
      return {rows_fixed && same_types(trip.carried, initial_), decided(trial.integers, trip.goes_on).value_or(false)};
    } catch (const NeedsConstant&) {
      return {};
    }
  }

  /// A conditional loop carries its condition and the number of trips made, ahead of the model's own values.
  Data roll(const IndexExpr& trips, bool conditional) const {
    Builder& builder = node_->builder();
    Values initial;
    if (conditional) initial = {condition_in(node_->input(1)).value(), builder.scalar(DType::I64, 0)};
    const auto own = std::ssize(initial);
    llvm::append_range(initial, tensors_in(initial_));
    const auto body = [&](const IndexExpr& number, const Values& carried) {
      const Trip trip = call(node_->importer(), number, refill(initial_, {carried.begin() + own, carried.end()}));
      Values results;
      if (conditional) results = {trip.goes_on.value(), builder.iota(DType::I64, {}, number + 1)};
      llvm::append_range(results, tensors_in(trip.carried));
      llvm::append_range(results, tensors_in(trip.rows));
      return results;
    };
    const Values results = builder.loop(trips, initial, body, conditional);

    Data outputs = refill(initial_, {results.begin() + own, results.end()});
    for (const Value rows : llvm::drop_begin(results, initial.size())) {
      const IndexExpr made = conditional ? node_->integers().clamped(results[1], 0, {0, trips.range().hi}) : trips;
      outputs.emplace_back(conditional ? builder.slice(rows, 0, 0, min(made, trips)) : rows);
    }
    return outputs;
  }

  bool must_decide(const Array& condition) const {
    const std::optional<bool> known = decided(node_->integers(), condition);
    if (!known) {
      node_->importer().needs_constant("the loop has to be unrolled, so its condition must be known at compile time",
                                       {condition.value()});
    }
    return *known;
  }

  Data unroll(const IndexExpr& trips) const {
    if (!trips.is_constant()) node_->needs_constant(0);
    Data carried = initial_;
    std::vector<Arrays> rows(stacks_);
    bool goes_on = !node_->has_input(1) || must_decide(node_->input(1));
    for (int64_t number = 0; goes_on && number < trips.constant(); ++number) {
      require(number < kMaxUnrolledTrips, "the loop has to be unrolled, but makes over ", kMaxUnrolledTrips, " trips");
      const Trip trip = call(node_->importer(), number, carried);
      carried = trip.carried;
      for (size_t k = 0; k < stacks_; ++k) rows[k].push_back(node_->array(tensor_in(trip.rows[k], "a scan output")));
      goes_on = number + 1 < trips.constant() && must_decide(trip.goes_on);
    }
    for (const Arrays& each : rows) carried.emplace_back(stack(each, 0).value());
    return carried;
  }

  NodeContext* node_;
  const GraphDef* body_;
  Data initial_;
  size_t stacks_ = 0;  ///< The number of scan outputs.
};

Ints per_tensor(NodeContext& node, const char* name, size_t count) {
  Ints values = node.ints(name, Ints(count, 0));
  require(values.size() == count, "attribute '", name, "' has ", values.size(), " entries, but needs ", count);
  return values;
}

size_t count_scanned(NodeContext& node, const Arrays& inputs) {
  const int64_t count = node.integer("num_scan_inputs");
  require(count > 0 && count <= std::ssize(inputs), "attribute 'num_scan_inputs' is ", count);
  return count;
}

/// Runs the body along the first axis of the last inputs, each backwards if its direction says so.
Arrays scan(NodeContext& node, const Arrays& inputs, const Ints& directions) {
  const size_t states = inputs.size() - directions.size();
  const IndexExpr& steps = inputs.back().size(0);
  const auto body = [&](const IndexExpr& step, const Values& carried) {
    Data arguments(carried.begin(), carried.end());
    for (const auto& [x, backwards] : llvm::zip(llvm::drop_begin(inputs, states), directions)) {
      require(x.size(0) == steps, "the scanned inputs differ in length");
      arguments.emplace_back(x.pick(0, backwards != 0 ? steps - 1 - step : step).value());
    }
    Values results;
    for (const Datum& output : node.call(node.graph("body"), arguments))
      results.push_back(tensor_in(output, "an output"));
    return results;
  };
  Values initial = values_of(inputs);
  initial.resize(states);
  return inputs[0].with(node.builder().loop(steps, initial, body));
}

/// In opset 8, every tensor has a batch axis in front.
Arrays batched_scan(NodeContext& node) {
  const Arrays inputs = node.inputs(1);
  const Ints directions = per_tensor(node, "directions", count_scanned(node, inputs));
  const IndexExpr& batch = inputs[0].size(0);
  return inputs[0].with(node.builder().loop(batch, {}, [&](const IndexExpr& sample, const Values&) {
    Arrays own;
    for (const Array& x : inputs) {
      require(x.size(0) == batch, "the inputs differ in their batch size");
      own.push_back(x.pick(0, sample));
    }
    return values_of(scan(node, own, directions));
  }));
}

Arrays onnx_scan(NodeContext& node) {
  Arrays inputs = node.inputs();
  const size_t scanned = count_scanned(node, inputs);
  const size_t states = inputs.size() - scanned;
  for (auto [x, axis] : llvm::zip(llvm::drop_begin(inputs, states), per_tensor(node, "scan_input_axes", scanned))) {
    x = x.move_axis(resolve_axis(axis, x.rank()), 0);
  }
  Arrays outputs = scan(node, inputs, per_tensor(node, "scan_input_directions", scanned));
  const size_t stacks = outputs.size() - states;
  for (auto [y, axis, backwards] :
       llvm::zip(llvm::drop_begin(outputs, states), per_tensor(node, "scan_output_axes", stacks),
                 per_tensor(node, "scan_output_directions", stacks))) {
    y = (backwards != 0 ? y.flip(0) : y).move_axis(0, resolve_axis(axis, y.rank()));
  }
  return outputs;
}

}  // namespace

Operators control_operators() {
  return {
      {"If", 1, onnx_if},
      {"Loop", 1, [](NodeContext& node) { return LoopReader(node).read(); }},
      {"Scan", 8, batched_scan},
      {"Scan", 9, onnx_scan},
  };
}

}  // namespace ingot::frontend
