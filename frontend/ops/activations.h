// Elementwise functions that are not scalar operations of the IR. All of them propagate NaN.
#pragma once

#include <limits>

#include "frontend/ops/array.h"

namespace ingot::frontend {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Array relu(const Array& x);
Array leaky_relu(const Array& x, const Operand& slope);
Array thresholded_relu(const Array& x, double threshold);
Array elu(const Array& x, double alpha);
Array hard_sigmoid(const Array& x, double slope, double offset);
Array softplus(const Array& x);
Array softsign(const Array& x);
Array gelu(const Array& x);
Array gelu_by_tanh(const Array& x);
Array mish(const Array& x);
Array sign(const Array& x);
/// To the nearest whole number, ties away from zero.
Array round_away(const Array& x);
/// As `numpy.arctan2`.
Array angle(const Array& y, const Array& x);
Array is_nan(const Array& x);
/// The exponent may have another type. The result has the base's.
Array power(const Array& base, const Array& exponent);

}  // namespace ingot::frontend
