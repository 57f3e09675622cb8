// The half of Timeline that turns accesses into reads, and reads into delays.
#include <llvm/ADT/STLExtras.h>

#include <numeric>

#include "frontend/stream/timeline.h"

namespace ingot::frontend {
namespace {

using Kind = Signal::Kind;

constexpr const char* kAllPairs = "relates every position along the axis to every other, as attention does";
constexpr const char* kBackwards = "runs backwards along the axis, so its first result needs the end of the signal";

void require_multiple(int64_t count, int64_t unit) {
  if (count % unit != 0) throw NeedsLongerHop("moves along the axis", unit / std::gcd(count, unit));
}

/// `access` of a result of this shape, with the position and the block in place of the track's axis. The index on the
/// operand's own axis is parted likewise: its position is given, and its block stays in the access.
IndexExpr part_index(Access& access, const Shape& shape, const Track& track, const Track* own, int64_t own_length) {
  // Quotients and remainders simplify only while the position is known to stay within its block.
  const IndexExpr bounded = counter("position", track.length(shape));
  access = access.substitute({{cat('i', track.axis), block_variable(track) * track.length(shape) + bounded}});
  IndexExpr position;
  if (own != nullptr) {
    IndexExpr& index = access.index[own->axis];
    position = own->blocks == 1 ? index : mod(index, own_length);
    index = own->blocks == 1 ? 0 : floor_div(index, own_length);
  }
  const Bindings endless = {{"position", position_variable()}};
  access = access.substitute(endless);
  return position.substitute(endless);
}

/// How a result with this track would move along the operand.
Motion motion_along(const Signal& operand, Access access, const Shape& shape, const Track& track) {
  const IndexExpr position = part_index(access, shape, track, &operand.track, operand.length());
  return course_of(position, track.length(shape) / 2).motion;
}

[[noreturn]] void refuse_standstill(const Node& node, const IndexExpr& index) {
  Names variables;
  index.collect_variables(variables);
  const auto uses = [&](char kind) {
    return llvm::any_of(variables, [&](const std::string& name) { return name[0] == kind; });
  };
  require(!uses('r'), node.op == Op::Contract ? "sums" : "reduces", " over the whole axis");
  require(!uses('i'), "wraps around the axis, or repeats a part of it");
  fail("takes a fixed position of the axis");
}

/// The course of an expression in the reader's access, whose period the reader's rate must be a multiple of.
Course note_course(Signal& reader, Read& read, const IndexExpr& expr) {
  const Course course = course_of(expr, reader.length() / 2);
  require_multiple(reader.track.rate, course.motion.period);
  reader.period = std::lcm(reader.period, course.motion.period);
  read.settles = std::max(read.settles, course.settles);
  return course;
}

/// The one axis along which an access moves through a tensor that is not streamed.
std::optional<Track> track_within(const Signal& reader, Value operand, Access access) {
  part_index(access, reader.value->shape, reader.track, nullptr, 0);
  for (const auto& [axis, index] : llvm::enumerate(access.index)) {
    const Motion motion = course_of(index, reader.length() / 2).motion;
    if (motion.rise == 0) continue;
    require(motion.rise > 0, kBackwards);
    require_multiple(reader.track.rate, motion.period);
    const int64_t blocks = index.uses("block") ? reader.track.blocks : 1;
    require(mod(operand->shape[axis], blocks) == 0, "mixes positions along the axis");
    return Track{static_cast<int>(axis), blocks, reader.track.rate / motion.period * motion.rise};
  }
  return std::nullopt;
}

/// The least delay at which all that a step reads has arrived.
int64_t delay_for(const Signal& reader, const Read& read) {
  const int64_t rate = reader.track.rate;
  const Signal& source = *read.signal;
  const int64_t steady = first_position(
      [&](int64_t delay) { return span_of(read.position.steady, -delay, rate).hi < source.track.rate - source.delay; });
  if (!read.position.has_start()) return steady;
  // Position 0 waits for the edge that it repeats.
  const int64_t edge_step = floor_div(span_of(read.position.exact, 0).hi + source.delay, source.track.rate).constant();
  return std::max({steady, edge_step * rate, int64_t{0}});
}

/// Has the signal keep its positions from `first` on.
void keep_from(Signal& signal, int64_t first) {
  if (signal.kind == Kind::Widening)
    return keep_from(*signal.reads[0].signal, first + signal.reads[0].position.exact.offset());
  signal.history = std::max(signal.history, -signal.delay - first);
}

/// The operand that a widening node turns into `wanted`.
std::optional<Tensor> operand_for(const Node& node, const Tensor& wanted, Constants& constants) {
  const double value = wanted.as_double();
  if (node.scalar == ScalarOp::Cast) {
    const Tensor narrow = Tensor::scalar(node.inputs[0]->dtype, value);
    return narrow.as_double() == value ? std::optional(narrow) : std::nullopt;
  }
  const Tensor other = *constants.value_of(node.inputs[1]);
  if (value != 0 || !other.all_finite()) return std::nullopt;
  if (node.scalar == ScalarOp::Mul) return wanted;
  return other.is_uniform() ? std::optional(other.element(0)) : std::nullopt;
}

void look_through_shift(Read& read) {
  if (read.signal->kind != Kind::Shift) return;
  const Read& inner = read.signal->reads[0];
  read.position.exact = read.position.exact + inner.position.exact.offset();
  read.position.steady = read.position.steady + inner.position.exact.offset();
  read.signal = inner.signal;
}

}  // namespace

/// The result's axis that covers the most of the first streamed operand: of frames and the samples in each, the frames.
Track Timeline::track_of(const Node& node) const {
  const size_t first = llvm::find_if(node.inputs, [&](Value x) { return streamed(x); }) - node.inputs.begin();
  const Signal& operand = *streamed(node.inputs[first]);
  const Shape& shape = node.result()->shape;
  if (first >= node.accesses.size()) {
    Track track = operand.track;
    track.axis += node.result()->rank() - operand.value->rank();
    return track;
  }
  const Access& access = node.accesses[first];
  Track best;
  Motion pace;
  int64_t widest = -1;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    Track track{axis};
    Motion motion = motion_along(operand, access, shape, track);
    if (motion.rise == 0 && motion.period > 1 && mod(shape[axis], motion.period) == 0) {
      track.blocks = shape[axis].constant() / motion.period;
      motion = motion_along(operand, access, shape, track);
    }
    const int64_t covered = std::abs(motion.rise) * track.length(shape) / motion.period;
    if (motion.rise == 0 || covered <= widest) continue;
    best = track;
    pace = motion;
    widest = covered;
  }
  if (widest < 0) refuse_standstill(node, access.index[operand.track.axis]);
  require(pace.rise > 0, kBackwards);
  require_multiple(operand.track.rate, pace.rise);
  best.rate = operand.track.rate / pace.rise * pace.period;
  return best;
}

Read& Timeline::add_read(Signal& reader, Read read) {
  if (summaries_.contains(read.value))
    fail("uses the last state of ", describe(*summaries_.at(read.value)), ", which depends on the whole signal");
  if (read.signal == nullptr) return reader.reads.emplace_back(std::move(read));
  const Course& course = read.position;
  require(course.motion.rise != 0, kAllPairs);
  require(course.motion.rise > 0, kBackwards);
  require(reader.track.rate / course.motion.period * course.motion.rise == read.signal->track.rate,
          "combines signals of different rates");
  require(!course.mirrors && !(course.has_start() && read.signal->generated),
          "pads the start of the axis with later samples, as reflection does; pad with zeros or the edge instead");
  const auto is_unsettled = [&](int64_t at) { return span_of(course.steady, at).hi >= read.signal->settled; };
  reader.settled = std::min(reader.settled, first_position(is_unsettled));
  look_through_shift(read);
  return reader.reads.emplace_back(std::move(read));
}

void Timeline::read_aligned(Signal& reader, Value operand, int axis) {
  const Track track{axis, reader.track.blocks, reader.track.rate};
  Signal* signal = streamed(operand);
  if (signal == nullptr && axis >= 0 && operand->shape[axis] != 1) signal = &generate(operand, track);
  require(signal == nullptr || (signal->track.axis == axis && signal->track.blocks == track.blocks), kAllPairs);
  add_read(reader, {operand, signal, course_of(position_variable(), 0)});
}

void Timeline::read_through(Signal& reader, Value operand, const Access& access) {
  Read read{operand, streamed(operand), {}, access};
  if (const auto track = read.signal ? std::nullopt : track_within(reader, operand, access))
    read.signal = &generate(operand, *track);
  const IndexExpr position =
      part_index(*read.access, reader.value->shape, reader.track, read.signal ? &read.signal->track : nullptr,
                 read.signal ? read.signal->length() : 0);
  read.position = note_course(reader, read, position);
  for (auto [index, size] : llvm::zip(read.access->index, operand->shape)) {
    const Course course = note_course(reader, read, index);
    require(course.motion.rise == 0, "reads along a diagonal of the axis");
    // Nothing keeps a negative position within the operand.
    index = course.has_start() ? clamp(course.exact, 0, size - 1) : course.exact;
  }
  Read& added = add_read(reader, std::move(read));
  for (const IndexExpr& condition : std::exchange(added.access->guard, {})) read_guard(reader, added, condition);
}

/// Padding at the end is dropped. Padding at the start becomes a mask, so that no step tests for it while it sums.
void Timeline::read_guard(Signal& reader, Read& read, const IndexExpr& condition) {
  const Course course = note_course(reader, read, condition);
  if (course.motion.rise < 0) {
    reader.settled = std::min(
        reader.settled, first_position([&](int64_t position) { return span_of(course.steady, position).lo < 0; }));
    return;
  }
  const IndexExpr from = read.position.exact - course.exact;
  if (course.motion.rise > 0 && read.signal != nullptr && from.is_constant()) {
    const Node& node = *reader.value->node;
    const DType dtype = read.value->dtype;
    return mask(read, from.constant(),
                node.op == Op::View     ? node.tensor
                : node.op == Op::Reduce ? identity_of(node.scalar, dtype)
                                        : Tensor(dtype, {}));
  }
  if (course.motion.rise > 0) read.settles = std::max(read.settles, stays_positive_from(course));
  read.access->keep_if(course.exact);
}

/// Readers with the same padding share a mask, and so its history.
void Timeline::mask(Read& read, int64_t from, const Tensor& fill) {
  Signal* const source = read.signal;
  if (const auto narrow =
          source->kind == Kind::Widening ? operand_for(*source->value->node, fill, constants_) : std::nullopt) {
    Signal widened{.kind = Kind::Widening, .value = source->value, .track = source->track, .reads = source->reads};
    mask(widened.reads[0], from + widened.reads[0].position.exact.offset(), *narrow);
    read.signal = &add(std::move(widened));
    return;
  }
  const auto same = llvm::find_if(masks_, [&](const Signal* other) {
    return other->reads[0].signal == source && other->mask_from == from && other->fill == fill;
  });
  if (same != masks_.end()) {
    read.signal = *same;
    return;
  }
  Signal made{.kind = Kind::Mask, .value = source->value, .track = source->track, .mask_from = from, .fill = fill};
  add_read(made, {source->value, source, course_of(position_variable(), 0)});
  read.signal = masks_.emplace_back(&add(std::move(made)));
  read.signal->known_past |= !source->generated && from >= -source->delay;
}

Signal& Timeline::add(Signal signal, int64_t least_delay) {
  require(is_static(signal.value->shape), "gives ", *signal.value, ", whose shape depends on data");
  const auto is_streamed = [](const Read& read) { return read.signal != nullptr && !read.signal->generated; };
  signal.generated = signal.kind != Kind::Input && llvm::none_of(signal.reads, is_streamed);
  signal.settled = std::min(signal.settled, signal.length());
  signal.known_past &= llvm::all_of(signal.reads, [&](const Read& read) {
    return read.signal ? read.signal->known_past && !read.position.has_start() : constants_.is_constant(read.value);
  });
  // Running ahead would skip positions that only a step can compute.
  signal.delay = signal.known_past && !signal.generated ? least_delay : std::max<int64_t>(least_delay, 0);
  for (const Read& read : llvm::make_filter_range(signal.reads, is_streamed))
    signal.delay = std::max(signal.delay, delay_for(signal, read));
  for (const Read& read : llvm::make_filter_range(signal.reads, is_streamed)) {
    if (signal.kind == Kind::Shift || signal.kind == Kind::Widening) break;
    keep_from(*read.signal, signal.span(read).lo);
  }
  return signals_.emplace_back(std::move(signal));
}

}  // namespace ingot::frontend
