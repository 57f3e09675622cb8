// From the bytes of a buffer to a constant.
#pragma once

#include "ir/tensor.h"

namespace ingot::flat {
struct Sparsity;
}  // namespace ingot::flat

namespace ingot::frontend::tflite {

/// Elements of fewer than 8 bits share their bytes, the first in the low bits.
Tensor dense_tensor(DType dtype, const Ints& shape, llvm::StringRef bytes);
/// With zero wherever nothing is stored.
Tensor sparse_tensor(DType dtype, const Ints& shape, llvm::StringRef bytes, const flat::Sparsity& sparsity);

/// The elements of a FlatBuffers vector, which may be absent.
template <class Element = int64_t, class Vector>
std::vector<Element> listed(const Vector* vector) {
  return vector ? std::vector<Element>(vector->begin(), vector->end()) : std::vector<Element>{};
}

}  // namespace ingot::frontend::tflite
