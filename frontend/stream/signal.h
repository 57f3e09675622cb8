// The tensors of an offline graph that run along a streamed axis, each as a function of the position along it.
#pragma once

#include "frontend/stream/course.h"
#include "ir/graph.h"

namespace ingot::frontend {

/// Where a tensor holds its positions.
struct Track {
  int axis = 0;
  int64_t blocks = 1;  ///< The axis holds this many runs of all positions, as after flattening [batch, time].
  int64_t rate = 1;    ///< Positions per step.

  int64_t length(const Shape& shape) const { return shape[axis].constant() / blocks; }
  Shape with_length(Shape shape, int64_t length) const {
    shape[axis] = blocks * length;
    return shape;
  }
  auto operator<=>(const Track&) const = default;
};

/// Which run of positions an element of the result is in.
inline IndexExpr block_variable(const Track& track) { return counter("block", track.blocks); }

struct Signal;

/// How a signal reads one operand. Expressions use the signal's position and block in place of its axis.
struct Read {
  Value value = nullptr;
  Signal* signal = nullptr;  ///< Null if the operand does not run along the axis.
  Course position;           ///< In `signal`.
  /// Nothing for an operand that is read element for element. The index on the axis of `signal` is its block.
  std::optional<Access> access;
  int64_t settles = -kFar;  ///< From this position on, every step reads alike.
};

/// Step s, counted from 0, computes the `rate` positions from `s * rate - delay` on. Inputs are silent before position
/// 0. What an offline position reads at a negative one is always masked, so those only show during the delay.
struct Signal {
  enum class Kind : uint8_t {
    Input,
    Output,
    Shift,       ///< Its one read, moved along the axis. Readers look through it.
    Mask,        ///< Its one read from position `mask_from` on, and `fill` before.
    Ramp,        ///< `fill` plus `slope` times the position.
    Widening,    ///< A step in making real numbers of quantized ones. It is done as they are read, so histories stay
                 ///< narrow.
    Plain,       ///< The node, on a few positions of its operands.
    Running,     ///< A cumulate along the axis.
    Recurrence,  ///< A result of a loop along the axis. It reads the loop's `picks` for all trips, then the rest.
    Frames,      ///< A result of a loop, branch or scatter that treats each position alone. It reads its outer values.
  };
  Kind kind = Kind::Plain;
  Value value = nullptr;  ///< Its type, and the node that makes it.
  Track track;
  std::vector<Read> reads;

  bool generated = false;  ///< It depends on no streamed input, so any position can be computed at any time.
  int64_t delay = 0;       ///< Negative where padding lets it run ahead.
  int64_t history = 0;     ///< How many positions before a step's own are read.
  bool known_past = true;  ///< The positions before step 0 can be computed at compile time.

  int64_t period = 1;      ///< Of its index expressions.
  int64_t settled = kFar;  ///< From this position on, the offline graph's values depend on where its signals end.

  int64_t mask_from = 0, slope = 0;
  Tensor fill;
  const Node* maker = nullptr;     ///< The node of a recurrence or of frames, whose results share one emission.
  std::vector<const Node*> picks;  ///< The views by which a loop's body reads the position of its trip.

  bool is_built_when_read() const { return generated || kind == Kind::Widening; }
  int64_t length() const { return track.length(value->shape); }
  /// The positions of `read.signal` that step 0 reads.
  Interval span(const Read& read) const { return span_of(read.position.steady, -delay, track.rate); }
};

}  // namespace ingot::frontend
