// The part of Timeline that continues tensors which are as long as a signal without coming from one, such as a count of
// positions or repeated conditioning. They are followed node by node, as values say nothing of later positions.
#include "frontend/stream/patterns.h"
#include "frontend/stream/timeline.h"
#include "frontend/stream/window.h"

namespace ingot::frontend {
namespace {

/// A periodic constant with more elements at each position is followed through its operands rather than stored.
constexpr int64_t kMaxTableWidth = 64;
constexpr const char* kEndless =
    "needs a tensor that is as long as the signal and does not repeat, such as a table of positions";

}  // namespace

Signal& Timeline::generate(Value value, const Track& track) {
  Signal*& signal = generated_[{value, track}];
  if (signal == nullptr) signal = &generate_anew(value, track);
  return *signal;
}

Signal& Timeline::generate_anew(Value value, const Track& track) {
  require(value->node != nullptr,
          "needs an input that is as long as the signal; name its axis with --shape and --stream too");
  const Node& node = *value->node;
  const bool is_along = (node.op == Op::Concat || node.op == Op::Cumulate) && node.axis == track.axis;
  if (node.op == Op::Const) return generate_stored(value, track);
  if (node.op == Op::Iota || is_along) return generate_count(value, track);
  require(node.regions.empty() && node.op != Op::Scatter && node.op != Op::Roll, kEndless);
  if (node.op == Op::Gather) {
    const std::optional<IndexExpr> subscript = formulas_.whole(node.inputs[1], value->shape);
    const int64_t middle = track.length(value->shape) / 2;
    require(!subscript || course_of(along(*subscript, track.axis), middle).motion.rise == 0, kEndless);
  }
  const bool is_narrow = track.blocks == 1 && max_elements(track.with_length(value->shape, 1)) <= kMaxTableWidth;
  const std::optional<int64_t> period = is_narrow ? formulas_.period(value, track.axis) : std::nullopt;
  if (!period || track.rate % *period != 0 || *period > track.length(value->shape)) return follow_plain(node, track);
  return repeat(formulas_.head(b_, value, track.axis, *period), {0, *period}, value, track);
}

/// A stored table must keep one rule up to its last entry.
Signal& Timeline::generate_stored(Value value, const Track& track) {
  const Tensor& x = value->node->tensor;
  require(track.length(value->shape) >= 2, kEndless);
  const auto head = [&](int64_t count) { return pick_positions(b_, value, track, count, std::identity{}); };
  if (const std::optional<Repetition> found = find_repetition(x, track))
    return repeat(head(found->lead + found->period), *found, value, track);
  const std::optional<int64_t> slope = find_slope(x, track);
  require(slope.has_value(), kEndless);
  return ramp(head(1), *slope, value, track);
}

/// An iota or a running sum of a number. It grows evenly, or comes to repeat as the counts of a pool do.
Signal& Timeline::generate_count(Value value, const Track& track) {
  const Node* iota = made_by(value, Op::Iota);
  const std::optional<IndexExpr> formula = iota != nullptr ? iota->indices[0] : formulas_.whole(value, value->shape);
  require(formula && track.blocks == 1 && constants_.is_constant(value), kEndless);
  const Course course = course_of(along(*formula, track.axis), track.length(value->shape) / 2);
  const auto head = [&](DType dtype, int64_t count) {
    const Shape shape = track.with_length(value->shape, count);
    return b_.iota(dtype, shape, at_position(course.exact, axes_of(shape)[track.axis]));
  };
  if (course.motion.rise == 0) {
    const Repetition found{std::max<int64_t>(course.settles, 0), course.motion.period};
    return repeat(head(value->dtype, found.lead + found.period), found, value, track);
  }
  const std::optional<int64_t> slope = along(*formula, track.axis).stride(position_variable().name());
  require(slope.has_value(), kEndless);
  return ramp(head(DType::I64, 1), *slope, value, track);
}

Signal& Timeline::repeat(Value head, Repetition rule, Value value, const Track& track) {
  const auto repeated = [&](const IndexExpr& position) {
    const IndexExpr cycled = rule.lead + mod(position - rule.lead, rule.period);
    return rule.lead > 0 ? min(position, cycled) : cycled;
  };
  const Value table = b_.constant(*constants_.value_of(head));
  const Value all = pick_positions(b_, table, track, track.length(value->shape), repeated);
  require(all != table, kEndless);
  return follow_plain(*all->node, track);
}

Signal& Timeline::ramp(Value head, int64_t slope, Value value, const Track& track) {
  return add(
      {.kind = Signal::Kind::Ramp, .value = value, .track = track, .slope = slope, .fill = *constants_.value_of(head)});
}

}  // namespace ingot::frontend
