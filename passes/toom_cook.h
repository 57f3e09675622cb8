// The matrices of Winograd's convolution: m outputs of r taps from m + r - 1 products. They evaluate polynomials at a
// few points, and interpolate.
#pragma once

#include <cstdint>
#include <vector>

namespace ingot {

/// The rounding error doubles with each point.
constexpr int64_t kMostPoints = 8;

using Matrix = std::vector<std::vector<double>>;

/// Each has a row for each point: y = transposed(outputs) * ((taps * w) .* (inputs * x)).
struct ToomCook {
  Matrix inputs, taps, outputs;
};

ToomCook toom_cook(int64_t outputs, int64_t taps);
/// What applies `a` along one axis and `b` along the next.
Matrix kronecker(const Matrix& a, const Matrix& b);

}  // namespace ingot
