// Operations that only move elements. Each is one view.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

/// The positions `start`, `start + step`, ... of one axis.
struct AxisSlice {
  int axis;
  IndexExpr start;
  IndexExpr length;
  int64_t step;
};

/// Outside this range, a bound or step of a slice of an axis of `size` acts as the nearer end does.
Interval slice_bound_range(const IndexExpr& size);
/// Negative bounds count from the end, and bounds beyond the axis stop there.
AxisSlice slice_between(int axis, const IndexExpr& size, const IndexExpr& start, const IndexExpr& end, int64_t step);
Array slice(const Array& x, const std::vector<AxisSlice>& slices);
/// No length may turn out negative at run time.
Arrays split(const Array& x, int axis, const Shape& lengths);

/// `Symmetric` reflects with the edge repeated.
enum class PadMode : uint8_t { Constant, Reflect, Edge, Wrap, Symmetric };
/// One amount per axis on each side. A negative amount crops, before anything is added.
Array pad(const Array& x, const Shape& before, const Shape& after, PadMode mode = PadMode::Constant,
          const std::optional<Tensor>& fill = {});
/// For a fill that is known only at run time, which takes a select as well.
Array pad_with(const Array& x, const Shape& before, const Shape& after, const Array& fill);

/// One size may be -1, and takes what the others leave.
Array reshape_inferring(const Array& x, Shape shape);
/// To two axes, the second starting at `axis`.
Array to_matrix(const Array& x, int axis);
Array squeeze(const Array& x, const Ints& axes);
Array tile(const Array& x, const Shape& repeats);
/// Repeats each position of an axis `times` times, up to `length` positions.
Array repeat(const Array& x, int axis, int64_t times, const IndexExpr& length);
/// On [batch, channels, height, width]. A block's channels are either adjacent or a whole depth apart.
Array depth_to_space(const Array& x, int64_t block, bool adjacent_channels);
Array space_to_depth(const Array& x, int64_t block, bool adjacent_channels = false);
/// `size / divisor`, which must leave no remainder.
IndexExpr exact_div(const IndexExpr& size, const IndexExpr& divisor, const char* what);

}  // namespace ingot::frontend
