// Matrix products and their kin.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

/// As `numpy.matmul`. A flag swaps that operand's last two axes first.
Array matmul(const Array& a, const Array& b, bool transpose_a = false, bool transpose_b = false);
/// As `numpy.einsum`, contracting the operands from left to right.
Array einsum(llvm::StringRef equation, const Arrays& operands);
/// Of the matrices in the last two axes.
Array determinant(const Array& x);

}  // namespace ingot::frontend
