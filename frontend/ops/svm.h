// Support vector machines, in the form that LIBSVM trains them.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

struct SvmKernel {
  enum class Kind : uint8_t { Linear, Polynomial, Radial, Sigmoid };
  Kind kind = Kind::Linear;
  double gamma = 0;
  double offset = 0;
  double degree = 0;
};

/// The kernel of each row of x with each row of `vectors`.
Array kernel_matrix(const SvmKernel& kernel, const Array& x, const Array& vectors);

// Classes compete in pairs, in the order (0, 1), (0, 2), ..., (1, 2), ... A pair's score is positive for its first.

/// [rows, pairs], without the intercepts. The vectors are grouped by class, and `coefficients` has a row for each of
/// the other classes.
Array pair_scores(const Array& kernels, const Array& coefficients, const Ints& vectors_per_class);
/// [rows, classes]: how many of its pairs each class wins.
Array pair_wins(const Array& scores, int64_t classes);
/// From the probability that each pair's first class wins, the probability of each class.
Array couple_pairs(const Array& probabilities, int64_t classes);

}  // namespace ingot::frontend
