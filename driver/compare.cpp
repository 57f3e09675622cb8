#include "driver/compare.h"

#include <llvm/Support/Format.h>

#include <cmath>
#include <limits>

#include "ir/walk.h"

namespace ingot {
namespace {

double error_at(const Tensor& got, const Tensor& expected, int64_t position) {
  const double a = got.as_double(position);
  const double b = expected.as_double(position);
  if (!is_float(got.dtype())) {
    // Large integers that differ can round to the same double.
    const int64_t width = size_of(got.dtype());
    const bool equal = got.bytes().substr(position * width, width) == expected.bytes().substr(position * width, width);
    return equal ? 0 : std::max(1.0, std::abs(a - b));
  }
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : std::numeric_limits<double>::infinity();
}

double largest_finite_magnitude(const Tensor& tensor) {
  double largest = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double value = tensor.as_double(i);
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

}  // namespace

double least_tolerance(DType dtype) {
  return dtype == DType::F16 ? 1.0 / 1024 : dtype == DType::BF16 ? 1.0 / 128 : is_narrow(dtype) ? 1.0 / 4 : 0;
}

double allowed_error(const Tensor& expected, double tolerance) {
  if (!is_float(expected.dtype())) return 0;
  return std::max(tolerance, least_tolerance(expected.dtype())) * largest_finite_magnitude(expected);
}

Comparison compare_tensors(const Tensor& got, const Tensor& expected, double tolerance) {
  return compare_within(got, expected, is_float(got.dtype()) ? tolerance * largest_finite_magnitude(expected) : 0);
}

Comparison compare_within(const Tensor& got, const Tensor& expected, double allowed) {
  if (got.type() != expected.type()) return {false, cat("got ", got.type(), ", expected ", expected.type())};
  int64_t wrong = 0;
  int64_t worst = 0;
  double largest = 0;
  for (int64_t i = 0; i < got.size(); ++i) {
    const double error = error_at(got, expected, i);
    wrong += error > allowed;
    if (error > largest) {
      largest = error;
      worst = i;
    }
  }
  const std::string errors = cat(llvm::format("largest error %.3g, allowed %.3g", largest, allowed));
  if (wrong == 0) return {true, errors, largest};
  return {false,
          cat(wrong, " of ", got.size(), " differ; worst at [", join(point_at(worst, got.shape())), "]: got ",
              print_element(got, worst), ", expected ", print_element(expected, worst), "; ", errors),
          largest};
}

}  // namespace ingot
