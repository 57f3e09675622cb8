// Operations that choose elements by their values. A length that depends on data is a symbol.
#pragma once

#include "frontend/ops/array.h"
#include "frontend/ops/integers.h"

namespace ingot::frontend {

/// The positions of the `count` largest (`Max`) or smallest (`Min`) elements along an axis, in order.
Array sorted_positions(ScalarOp first, const Array& x, int axis, const IndexExpr& count);
/// A size from a one-element tensor. Unless it is from 0 to `most`, the model returns an error status.
IndexExpr size_from(Integers& integers, const Array& size, const IndexExpr& most);
/// The row-major positions of the elements that are true.
Array positions_where(Integers& integers, const Array& mask);
/// One row for each axis of `shape`, holding the coordinates of these row-major positions.
Array coordinates_of(const Array& positions, const Shape& shape);

/// The distinct slices along the first axis of a tensor. All NaNs are one value.
struct Distinct {
  Array first;   ///< Where each first occurs.
  Array which;   ///< For each slice of the tensor, the distinct one that it equals.
  Array counts;  ///< How often each occurs.
};

/// In lexicographic order if `sorted`, and otherwise in the order of first occurrence.
Distinct distinct_slices(Integers& integers, const Array& x, bool sorted);

}  // namespace ingot::frontend
