// Eigen's product of row-major matrices.

#include <eigen3/Eigen/Core>

#include "time_calls.h"

extern "C" [[gnu::visibility("default")]] double time_product(long count, const float* a, const float* b, float* y,
                                                              long rows, long depth, long columns) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Eigen::Map<const Matrix, Eigen::Aligned64> left(a, rows, depth), right(b, depth, columns);
  Eigen::Map<Matrix, Eigen::Aligned64> result(y, rows, columns);
  return time_calls(count, [&] {
    result.noalias() = left * right;
    return true;
  });
}
