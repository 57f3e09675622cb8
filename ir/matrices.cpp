// The one file that uses Eigen, whose headers are slow to compile.
#include <Eigen/Core>

#include "ir/arithmetic.h"

namespace ingot {
namespace {

template <class T>
Tensor multiply_as(DType wide, const Tensor& narrow_a, const Tensor& narrow_b) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Tensor a = cast_elements(narrow_a, wide), b = cast_elements(narrow_b, wide);
  const int64_t batches = a.shape()[0], m = a.shape()[1], k = a.shape()[2], n = b.shape()[1];
  Tensor product(wide, {batches, m, n});
  for (int64_t batch = 0; batch < batches; ++batch) {
    const Eigen::Map<const Matrix> left(a.elements<T>().data() + batch * m * k, m, k);
    const Eigen::Map<const Matrix> right(b.elements<T>().data() + batch * n * k, n, k);
    Eigen::Map<Matrix>(product.mutable_elements<T>().data() + batch * m * n, m, n).noalias() = left * right.transpose();
  }
  return cast_elements(product, narrow_a.dtype());
}

}  // namespace

// Doubles keep the result all but independent of Eigen's blocking, and unsigned integers wrap.
Tensor multiply_matrices(const Tensor& a, const Tensor& b) {
  return is_float(a.dtype()) ? multiply_as<double>(DType::F64, a, b) : multiply_as<uint64_t>(DType::U64, a, b);
}

}  // namespace ingot
