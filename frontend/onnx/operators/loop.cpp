// An ONNX Loop becomes a `loop` if its values keep their shapes or grow steadily. Otherwise it is unrolled.
#include <llvm/ADT/STLExtras.h>

#include <limits>
#include <ranges>

#include "frontend/onnx/operators/control.h"
#include "frontend/ops/size_checks.h"
#include "ir/limits.h"

namespace ingot::frontend {
namespace {

constexpr int64_t kMaxTrips = std::numeric_limits<int32_t>::max();
constexpr int64_t kMaxUnrolledTrips = 4096;
/// Unrolled, growing values have fixed shapes and need no padding, which is worth this much more code.
constexpr int64_t kFewTrips = 16;
/// A larger trip count on a loop that can end early stands for "no limit", and is no size to plan memory for.
constexpr int64_t kMaxPlannedTrips = int64_t{1} << 20;
/// The symbol of a size that the model names never starts with a digit.
constexpr const char* kTrip = "$0trip";

/// How many trips a loop's condition allows.
struct Limit {
  int64_t trips = kMaxTrips;
  bool is_exact = false;
};

Limit limit_of(Integers& integers, Value goes_on) {
  const Nesting nested;
  Budget::spend(Budget::Nodes, 1);
  if (const std::optional<Shape> known = integers.known(goes_on)) {
    const auto during = [&](int64_t first, int64_t last) { return known->front().range({{kTrip, {first, last}}}); };
    const auto trips = std::views::iota(int64_t{0}, kMaxPlannedTrips);
    const auto last = std::ranges::partition_point(trips, [&](int64_t trip) { return during(trip, trip).hi > 0; });
    if (last == trips.end()) return {};
    return {*last + 1, *last == 0 || during(0, *last - 1).lo > 0};
  }
  const Node* node = made_by(goes_on, ScalarOp::And) ? goes_on->node : made_by(goes_on, Op::View);
  if (node == nullptr || (node->op == Op::View && !node->accesses[0].guard.empty())) return {};
  Limit least;
  for (const Value term : node->inputs) {
    if (element_count(term->shape) == 1) least.trips = std::min(least.trips, limit_of(integers, term).trips);
  }
  return least;
}

/// What each trip adds to a carried integer, if it is always the same.
std::optional<int64_t> step_of(Integers& integers, Value before, Value after) {
  if (!is_integer(before->dtype) || element_count(before->shape) != 1) return std::nullopt;
  if (after == before) return 0;
  const Node* sum = made_by(after, ScalarOp::Add);
  if (sum == nullptr || !llvm::is_contained(sum->inputs, before)) return std::nullopt;
  const std::optional<Tensor> step = integers.constant(sum->inputs[sum->inputs[0] == before ? 1 : 0]);
  return step && step->size() == 1 ? std::optional(step->as_int()) : std::nullopt;
}

/// `whole`, whose leading part was `before` and is now `after`. What is only appended is written alone.
Array refilled(const Array& whole, Value before, Value after) {
  const Node* joint = made_by(after, Op::Concat);
  if (before == whole.value() || joint == nullptr || joint->inputs.size() != 2 || joint->inputs[0] != before) {
    return padded_to(whole.with(after), whole.shape());
  }
  Access end{axes_of(joint->inputs[1]->shape)};
  end.index[joint->axis] = end.index[joint->axis] + before->shape[joint->axis];
  return whole.with(whole.builder().scatter(ScalarOp::Replace, whole.value(), joint->inputs[1], {}, {}, end));
}

/// A sequence of known length serves more operators than a Stack does.
void unstack_if_fixed(Builder& builder, Datum& datum) {
  if (!std::holds_alternative<Stack>(datum)) return;
  const Array stack(builder, std::get<Stack>(datum).items);
  if (!stack.size(0).is_constant() || stack.size(0).constant() > kMaxUnrolledTrips) return;
  Values items;
  for (int64_t k = 0; k < stack.size(0).constant(); ++k) items.push_back(stack.pick(0, k).value());
  datum = items;
}

/// A reading of the body into a region that is then thrown away.
struct Rehearsal {
  explicit Rehearsal(const Importer& outer) : importer(outer.model(), region) {
    importer.builder = Builder(region, outer.builder);
    importer.library = outer.library;
    importer.max_trips = outer.max_trips;
    importer.weights = outer.weights;
  }

  bool varies(const Shape& shape) const {
    Names local = symbols_defined_in(region);
    local.insert(kTrip);
    return uses_any(shape, local);
  }

  Region region;
  Importer importer;
};

class LoopReader {
 public:
  explicit LoopReader(NodeContext& node) : node_(&node), body_(&node.graph("body")) {
    start_from(given());
    require(body_->outputs.size() > initial_.size(), "the body has too few outputs");
    require(node.has_input(0) || node.has_input(1), "it has neither a trip count nor a condition");
    stacks_ = body_->outputs.size() - 1 - initial_.size();
  }

  Data read() {
    const IndexExpr count = trip_count();
    if (!is_regular(count) && !(stack_sequences(count) && is_regular(count))) return unroll(count, "");
    if (!stays_regular(count)) return unroll(count, "");
    const bool starts = !node_->has_input(1) || decided(node_->integers(), node_->input(1)).value_or(false);
    if (stacks_ == 0 && !grows()) return roll(count, /*conditional=*/!(starts && never_stops_), kMaxTrips);

    const Limit limit = own_limit();
    const IndexExpr trips = min(count, limit.trips);
    const bool conditional = !(starts && limit.is_exact);
    const bool is_fixed = trips.is_constant() && !conditional;
    if (grows() && is_fixed && trips.constant() <= kFewTrips && never_stops_) return unroll(trips, "");
    if (trips.range().hi <= kMaxPlannedTrips) return roll(trips, conditional, trips.range().hi);
    if (const std::optional<int64_t> most = node_->importer().max_trips) {
      require(*most <= kMaxPlannedTrips, "--max-trips may be at most ", kMaxPlannedTrips);
      return roll(min(trips, *most + 1), /*conditional=*/true, *most);  // The one trip more shows an overrun.
    }
    if (is_fixed && !grows() && trips.constant() < kMaxTrips) return roll(trips, conditional, kMaxTrips);
    return unroll(trips, ", unless --max-trips N bounds it");
  }

 private:
  struct Carried {
    Value initial;
    Shape growth;                 ///< Of each axis, per trip.
    std::optional<int64_t> step;  ///< Of a counter.

    Shape shape_after(const IndexExpr& trips) const {
      Shape shape = initial->shape;
      for (auto [size, more] : llvm::zip(shape, growth)) size = size + trips * more;
      return shape;
    }
  };
  struct Trip {
    Array goes_on;
    Data carried;
    Data rows;
  };

  Data given() const {
    Data data;
    for (int position = 2; position < node_->input_count(); ++position) data.push_back(node_->datum(position));
    return data;
  }

  void start_from(Data initial) {
    initial_ = std::move(initial);
    carried_.clear();
    for (const Value value : tensors_in(initial_)) carried_.push_back({value, Shape(value->rank())});
  }

  bool is_regular(const IndexExpr& count) {
    return study(count, grows() ? kMaxUnrolledTrips : kMaxTrips) && (!grows() || study(count, kMaxUnrolledTrips));
  }

  Limit own_limit() const { return never_stops_ ? Limit{kMaxTrips, true} : limit_from_counters(); }

  /// Growth is first studied over few trips, which keeps sizes small. It must hold over all that the loop may make.
  bool stays_regular(const IndexExpr& count) {
    for (int64_t studied = kMaxUnrolledTrips; grows() && count.range().hi > studied;) {
      int64_t reach = min(count, own_limit().trips).range().hi;
      if (reach > kMaxPlannedTrips)
        reach = std::min(node_->importer().max_trips.value_or(kMaxPlannedTrips), kMaxPlannedTrips) + 1;
      if (reach <= studied) break;
      if (!study(count, reach)) return false;
      studied = reach;
    }
    return true;
  }

  /// Turns each sequence that the body appends to into a Stack, unless the number of trips is known.
  bool stack_sequences(const IndexExpr& count) {
    if (appended_.empty() || (count.is_constant() && never_stops_)) return false;
    Data data = initial_;
    for (const auto& [position, item] : appended_) {
      const Type& type = item;
      const Array zero = node_->array(node_->builder().scalar(item.dtype, 0));
      const Arrays items = zero.with(std::get<Values>(data[position]));
      if (llvm::any_of(items, [&](const Array& x) { return Type(*x.value()) != type; })) return false;
      data[position] = Stack{(items.empty() ? zero.broadcast(joined({{0}, item.shape})) : stack(items, 0)).value()};
    }
    start_from(data);
    return true;
  }

  void note_appended(const Data& carried, const Rehearsal& rehearsal) {
    for (const auto& [position, before, after] : llvm::enumerate(initial_, carried)) {
      if (!std::holds_alternative<Values>(before) || !std::holds_alternative<Values>(after)) continue;
      const auto& items = std::get<Values>(after);
      if (items.size() > std::get<Values>(before).size() && !rehearsal.varies(items.back()->shape))
        appended_[position] = *items.back();
    }
  }

  bool grows() const {
    return llvm::any_of(carried_, [](const Carried& each) { return each.growth != Shape(each.growth.size()); });
  }

  IndexExpr trip_count() const {
    if (!node_->has_input(0)) return kMaxTrips;
    return node_->integers().clamped(node_->input(0).reshape({}).value(), 0, {0, kMaxTrips});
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

  /// Whether one body can serve every trip. The first study guesses the growth, and a second confirms it.
  bool study(const IndexExpr& count, int64_t reach) {
    const bool confirms = grows();
    const IndexExpr number = counter(kTrip, clamp(count, 2, reach));
    Rehearsal rehearsal(node_->importer());
    Values before;
    for (const Carried& each : carried_) {
      before.push_back(rehearsal.region.add_argument({each.initial->dtype, each.shape_after(number)}));
    }
    try {
      const Trip trip = call(rehearsal.importer, number, refill(initial_, before));
      never_stops_ = decided(rehearsal.importer.integers, trip.goes_on).value_or(false);
      note_appended(trip.carried, rehearsal);
      if (!same_but_for_sizes(trip.carried, initial_)) return false;
      for (auto [each, now, next] : llvm::zip(carried_, before, tensors_in(trip.carried))) {
        const Shape guessed = each.growth;
        for (auto [more, from, to] : llvm::zip(each.growth, now->shape, next->shape)) more = to - from;
        const bool shrinks = llvm::any_of(each.growth, [](const IndexExpr& more) { return more.range().lo < 0; });
        if (shrinks || rehearsal.varies(each.growth) || (confirms && each.growth != guessed)) return false;
        each.step = step_of(rehearsal.importer.integers, now, next);
      }
      return llvm::none_of(trip.rows,
                           [&](const Datum& row) { return rehearsal.varies(tensor_in(row, "a scan output")->shape); });
    } catch (const NeedsConstant&) {
      return false;
    }
  }

  /// Reads the condition with each counter spelled in terms of the trip's number.
  Limit limit_from_counters() const {
    const IndexExpr number = counter(kTrip, kMaxPlannedTrips);
    Rehearsal rehearsal(node_->importer());
    Values before;
    for (const Carried& each : carried_) {
      const std::optional<Shape> first = each.step ? node_->integers().known(each.initial) : std::nullopt;
      const Type& type = *each.initial;
      // A narrower counter might wrap around.
      before.push_back(
          first && size_of(type.dtype) >= 4
              ? rehearsal.importer.builder.iota(type.dtype, type.shape, first->front() + number * *each.step)
              : rehearsal.region.add_argument({type.dtype, each.shape_after(number)}));
    }
    try {
      const Trip trip = call(rehearsal.importer, number, refill(initial_, before));
      return limit_of(rehearsal.importer.integers, trip.goes_on.value());
    } catch (const NeedsConstant&) {
      return {};
    }
  }

  /// A value that grows is carried in its final shape. These are the parts that are filled after some trips.
  Data filled_parts(llvm::ArrayRef<Value> values, const IndexExpr& trips) const {
    Values parts;
    for (const auto& [each, value] : llvm::zip(carried_, values)) {
      parts.push_back(respelled(node_->array(value), each.shape_after(trips)).value());
    }
    return refill(initial_, parts);
  }

  /// A conditional loop carries its condition and the number of trips made, ahead of the model's own values. It is an
  /// error if they are more than `most`.
  Data roll(const IndexExpr& trips, bool conditional, int64_t most) const {
    Builder& builder = node_->builder();
    Values initial;
    if (conditional) {
      const Value starts = node_->has_input(1) ? condition_in(node_->input(1)).value() : builder.scalar(DType::Bool, 1);
      initial = {starts, builder.scalar(DType::I64, 0)};
    }
    const size_t own = initial.size();
    for (const Carried& each : carried_)
      initial.push_back(padded_to(node_->array(each.initial), each.shape_after(trips)).value());
    const auto body = [&](const IndexExpr& number, const Values& carried) {
      const auto wholes = llvm::ArrayRef(carried).drop_front(own);
      const Data parts = filled_parts(wholes, number);
      const Trip trip = call(node_->importer(), number, parts);
      Values results;
      if (conditional) results = {trip.goes_on.value(), builder.iota(DType::I64, {}, number + 1)};
      for (const auto& [whole, before, after] : llvm::zip(wholes, tensors_in(parts), tensors_in(trip.carried))) {
        results.push_back(refilled(node_->array(whole), before, after).value());
      }
      llvm::append_range(results, tensors_in(trip.rows));
      return results;
    };
    const Values results = builder.loop(trips, initial, body, conditional);

    const IndexExpr made = conditional && (stacks_ > 0 || grows()) ? builder.symbol(results[1], {0, most}) : trips;
    Data outputs = filled_parts(llvm::ArrayRef(results).drop_front(own), made);
    for (Datum& output : outputs) unstack_if_fixed(builder, output);
    for (const Value rows : llvm::drop_begin(results, initial.size())) {
      outputs.emplace_back(respelled(node_->array(rows), replaced(rows->shape, 0, made)).value());
    }
    return outputs;
  }

  Data unroll(const IndexExpr& trips, const char* remedy) const {
    const auto must_decide = [&](const Array& condition) {
      const std::optional<bool> known = decided(node_->integers(), condition);
      if (!known)
        node_->importer().needs_decided(cat("the loop's condition must be known at compile time", remedy),
                                        condition.value());
      return *known;
    };
    if (!trips.is_constant()) {
      node_->importer().needs_constant(cat("the loop's trip count must be known at compile time", remedy),
                                       {node_->input(0).value()});
    }
    Data carried = given();
    std::vector<Arrays> rows(stacks_);
    bool goes_on = !node_->has_input(1) || must_decide(node_->input(1));
    for (int64_t number = 0; goes_on && number < trips.constant(); ++number) {
      require(number < kMaxUnrolledTrips, "the loop has to be unrolled", remedy, ", but makes over ", kMaxUnrolledTrips,
              " trips");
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
  std::vector<Carried> carried_;     ///< For each tensor of `initial_`.
  size_t stacks_ = 0;                ///< The number of scan outputs.
  std::map<size_t, Type> appended_;  ///< What the body adds to sequences, by their position in `initial_`.
  bool never_stops_ = false;
};

}  // namespace

Data onnx_loop(NodeContext& node) { return LoopReader(node).read(); }

}  // namespace ingot::frontend
