// Constants made from lists of numbers, and searches in them.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

/// Each number is rounded once, to `dtype`.
Tensor tensor_of(DType dtype, const std::vector<double>& numbers);
/// A constant of x's type. Throws unless the numbers fill the shape.
Array table_like(const Array& x, const Ints& shape, const std::vector<double>& numbers);
/// A constant of rank 1, in x's graph.
Array integer_table(const Array& x, const Ints& numbers, DType dtype = DType::I64);

/// The last position along the last axis of `sorted` whose element is at most x's, or 0 if there is none. Either
/// `sorted` has rank 1, or the two share their other axes.
Array last_at_most(const Array& sorted, const Array& x);
/// The last position in `keys` of each element of x, or the number of keys if it is not there. NaN finds NaN.
Array find_in(const Tensor& keys, const Array& x);

}  // namespace ingot::frontend
