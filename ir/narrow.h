// Conversions between the narrow types and the ones that arithmetic takes.
#pragma once

#include "ir/tensor.h"

namespace ingot {

/// One element of a tensor of any narrow type.
float narrow_element(const Tensor& x, int64_t position);
/// The same numbers in `widened(x.dtype())`.
Tensor widen_elements(const Tensor& x);
/// A cast of x, which is not narrow, to a narrow type.
Tensor narrow_elements(const Tensor& x, DType to);
/// The largest finite value of a narrow float.
double largest_finite(DType dtype);

}  // namespace ingot
