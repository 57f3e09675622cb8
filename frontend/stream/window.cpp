#include "frontend/stream/window.h"

#include <llvm/ADT/ScopeExit.h>

#include "frontend/ops/array.h"

namespace ingot::frontend {
namespace {

using Kind = Signal::Kind;

/// The shape of one number per position, which broadcasts against the signal.
Shape line_of(const Signal& signal, int64_t count) {
  return signal.track.with_length(Shape(signal.value->rank(), 1), count);
}

}  // namespace

Value pick_positions(Builder& b, Value x, const Track& track, int64_t count,
                     const std::function<IndexExpr(const IndexExpr&)>& at) {
  const Shape shape = track.with_length(x->shape, count);
  const Shape axes = axes_of(shape);
  const IndexExpr& i = axes[track.axis];
  const Access access{replaced(axes, track.axis, floor_div(i, count) * track.length(x->shape) + at(mod(i, count)))};
  return shape == x->shape && access.substitute({}) == Access{axes} ? x : b.view(x, shape, access);
}

Value cut(Builder& b, const Window& window, const Track& track, int64_t first, int64_t count) {
  return pick_positions(b, window.value, track, count, [&](const IndexExpr& i) { return i + first - window.first; });
}

Value join_positions(Builder& b, Value older, Value newer, const Track& track) {
  if (track.blocks == 1) return b.concat({older, newer}, track.axis);
  const auto in_blocks = [&](Value x) {
    return b.reshape(x, joined({part(x->shape, 0, track.axis),
                                {track.blocks, track.length(x->shape)},
                                part(x->shape, track.axis + 1)}));
  };
  return b.reshape(b.concat({in_blocks(older), in_blocks(newer)}, track.axis + 1),
                   track.with_length(newer->shape, track.length(older->shape) + track.length(newer->shape)));
}

Value WindowBuilder::build(const Signal& signal, int64_t first, int64_t count) {
  const auto restore = llvm::make_scope_exit([&, sources = b_.sources] { b_.sources = sources; });
  if (signal.value->node != nullptr) b_.sources = signal.value->node->sources;
  switch (signal.kind) {
    case Kind::Widening:
    case Kind::Plain: return build_plain(signal, first, count);
    case Kind::Mask: return build_mask(signal, first, count);
    case Kind::Ramp: return build_ramp(signal, first, count);
    default: return aligned(signal.reads[0], first, count);
  }
}

Window WindowBuilder::window_of(const Signal& signal, Interval span) {
  if (!signal.is_built_when_read()) return streamed_window(signal, span);
  Value& value = built_[{&signal, span.lo, span.hi}];
  if (value == nullptr) value = build(signal, span.lo, span.hi - span.lo + 1);
  return {value, span.lo};
}

Value WindowBuilder::aligned(const Read& read, int64_t first, int64_t count) {
  if (read.signal == nullptr) return timeless(read.value);
  const Interval span = span_of(read.position.steady, first, count);
  return cut(b_, window_of(*read.signal, span), read.signal->track, span.lo, count);
}

IndexExpr WindowBuilder::step_until(const Track& track, int64_t first, int64_t settles) {
  return settles <= first ? 0 : step_up_to(ceil_div(settles - first, track.rate).constant());
}

IndexExpr WindowBuilder::position_at(const Track& track, int64_t first, int64_t settles) {
  return step_until(track, first, settles) * track.rate + first;
}

Value WindowBuilder::build_plain(const Signal& signal, int64_t first, int64_t count) {
  const Track& track = signal.track;
  const Type type{signal.value->dtype, track.with_length(signal.value->shape, count)};
  const IndexExpr i = axes_of(type.shape)[track.axis];
  Node node{static_cast<const Attributes&>(*signal.value->node)};
  node.accesses.clear();
  for (const Read& read : signal.reads) {
    if (!read.access) {
      node.inputs.push_back(aligned(read, first, count));
      continue;
    }
    // Only what differs at the start needs to know the step.
    const IndexExpr step = step_until(track, first, read.settles);
    const Bindings place = {{position_variable().name(), step * track.rate + first + mod(i, count)},
                            {"block", floor_div(i, count)}};
    Access& access = node.accesses.emplace_back(read.access->substitute(place));
    if (read.signal == nullptr) {
      node.inputs.push_back(timeless(read.value));
      continue;
    }
    const Track& own = read.signal->track;
    const Window window = window_of(*read.signal, span_of(read.position.steady, first, count));
    const int64_t length = own.length(window.value->shape);
    IndexExpr position = read.position.exact.substitute(place) - step * own.rate - window.first;
    if (read.position.has_start()) position = min(position, length - 1);
    access.index[own.axis] = recombine(access.index[own.axis] * length + position);
    node.inputs.push_back(window.value);
  }
  return b_.append(std::move(node), {type}).result();
}

Value WindowBuilder::build_mask(const Signal& signal, int64_t first, int64_t count) {
  const Value x = aligned(signal.reads[0], first, count);
  if (signal.mask_from <= first) return x;
  const Shape line = line_of(signal, count);
  const IndexExpr position =
      position_at(signal.track, first, signal.mask_from) + mod(axes_of(line)[signal.track.axis], count);
  const Value margin = b_.iota(DType::I32, line, position - signal.mask_from);
  return b_.select(b_.map(ScalarOp::Less, {margin, b_.like(margin, 0)}), b_.constant(signal.fill), x);
}

Value WindowBuilder::build_ramp(const Signal& signal, int64_t first, int64_t count) {
  const Shape line = line_of(signal, count);
  const Array steps(b_, step_count());
  const Array position = steps * static_cast<double>(signal.track.rate) +
                         steps.iota(DType::I64, line, first + axes_of(line)[signal.track.axis]);
  // A count that divides must not pass through zero during the delay.
  const Array grown = maximum(position, 0) * static_cast<double>(signal.slope);
  return (steps.with(b_.constant(signal.fill)).cast(DType::I64) + grown).cast(signal.value->dtype).value();
}

}  // namespace ingot::frontend
