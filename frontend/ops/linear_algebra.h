// Matrix products and their kin.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

/// As `numpy.matmul`. A flag swaps that operand's last two axes first.
Array matmul(const Array& a, const Array& b, bool transpose_a = false, bool transpose_b = false);
/// As `numpy.einsum`, contracting the operands from left to right.
Array einsum(llvm::StringRef equation, const Arrays& operands);

// These take the matrices in the last two axes.

Array determinant(const Array& x);
Array inverse(const Array& x);
/// The lower factor, from the lower triangle.
Array cholesky(const Array& x);
/// Zeros all below, or else all above, a diagonal. That is an i64 scalar, and counts upwards from the main one.
Array triangle(const Array& x, const Array& diagonal, bool upper);

/// A matrix of zeros, with the scalar `one` along a diagonal.
Array eye(const Array& one, const Shape& shape, int64_t diagonal = 0);

}  // namespace ingot::frontend
