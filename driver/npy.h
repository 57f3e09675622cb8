// NumPy's format for one array.
#pragma once

#include "ir/tensor.h"

namespace ingot {

/// Takes versions 1 to 3, in either byte order and either axis order.
Tensor parse_npy(llvm::StringRef bytes);
std::string print_npy(const Tensor& tensor);

}  // namespace ingot
