// Whether an output is close enough to its expected value.
#pragma once

#include "ir/tensor.h"

namespace ingot {

struct Comparison {
  bool matches;
  std::string summary;  ///< For the user: the largest error, and where it is if it is too large.
};

double largest_finite_magnitude(const Tensor& tensor);

/// Integers must be equal. Floats may differ by `tolerance` times the largest finite expected magnitude; NaN matches
/// NaN, and an infinity matches itself.
Comparison compare_tensors(const Tensor& got, const Tensor& expected, double tolerance);

}  // namespace ingot
