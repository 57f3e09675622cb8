// Tensors whose elements a test writes out.
#pragma once

#include <algorithm>

#include "ir/tensor.h"

namespace ingot {

template <class T>
Tensor listed(DType dtype, const std::vector<T>& values) {
  Tensor tensor(dtype, {std::ssize(values)});
  std::ranges::copy(values, tensor.mutable_elements<T>().begin());
  return tensor;
}

}  // namespace ingot
