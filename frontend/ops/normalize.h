// Softmax and the norms.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

Array softmax(const Array& x, const Ints& axes);
/// Of each element and all before it along the axis.
Array running_log_sum_exp(const Array& x, int axis);
Array log_softmax(const Array& x, const Ints& axes);
Array log_sum_exp(const Array& x, const Ints& axes, bool keep_axes);
/// The `p`-norm, given what sums an array.
Array p_norm(const Array& x, double p, const std::function<Array(const Array&)>& sum);

/// The mean and variance keep their reduced axes.
struct Moments {
  Array mean;
  Array centred;
  Array variance;
};

Moments moments(const Array& x, const Ints& axes);
/// 1 / sqrt(variance + epsilon).
Array inverse_deviation(const Array& variance, double epsilon);
/// To a mean of 0 and a variance of 1.
Array standardize(const Array& x, const Ints& axes, double epsilon);
/// The other operands start at the channel axis, which is axis 1.
Array batch_norm(const Array& x, const Array& gamma, const Array& bias, const Array& mean, const Array& variance,
                 double epsilon);
Array local_response_norm(const Array& x, int64_t size, double alpha, double beta, double bias);

}  // namespace ingot::frontend
