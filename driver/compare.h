// Whether an output is close enough to its expected value.
#pragma once

#include "ir/tensor.h"

namespace ingot {

struct Comparison {
  bool matches;
  std::string summary;  ///< For the user: the largest error, and where it is if it is too large.
  double largest_error = 0;
};

/// Integers must be equal. Floats may differ by `tolerance` times the largest finite expected magnitude; NaN matches
/// NaN, and an infinity matches itself.
Comparison compare_tensors(const Tensor& got, const Tensor& expected, double tolerance);
/// The same, with the error that an element may have.
Comparison compare_within(const Tensor& got, const Tensor& expected, double allowed);

/// The last bits of a sum can tip the rounding to a narrow float, which then is off by a whole step. 0 for other types.
double least_tolerance(DType dtype);
/// For an answer that the evaluator has worked out: as in `compare_tensors`, but with at least that tolerance.
double allowed_error(const Tensor& expected, double tolerance);

}  // namespace ingot
