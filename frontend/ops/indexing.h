// Reading and writing at positions that a tensor gives. Negative indices count from the end, unless noted.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

Array wrap_negative(const Array& indices, const IndexExpr& size);
/// The axes of `indices` replace `axis`, as in `numpy.take`, but for the first `batch_axes`, which x has too. Here a
/// negative index is out of range.
Array take(const Array& x, const Array& indices, int axis, int64_t batch_axes = 0);
/// As `numpy.take_along_axis`, without broadcasting. Here a negative index is out of range.
Array take_along(const Array& x, const Array& indices, int axis);
Array scatter_along(ScalarOp op, const Array& x, const Array& indices, const Array& updates, int axis);
/// The last axis of `indices` holds coordinates in x, after the `batch_axes` that the two share.
Array gather_nd(const Array& x, const Array& indices, int batch_axes);
Array scatter_nd(ScalarOp op, const Array& x, const Array& indices, const Array& updates);
/// The position of the first, or last, minimum or maximum, keeping the axis. NaN counts as either.
Array arg_extreme(ScalarOp op, const Array& x, int axis, bool last = false);
/// Running sums or products. An exclusive one leaves out the element itself.
Array cumulate(ScalarOp op, const Array& x, int axis, bool exclusive, bool reverse);

}  // namespace ingot::frontend
