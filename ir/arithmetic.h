// Arithmetic on whole tensors, for the evaluator.
#pragma once

#include "ir/scalar_op.h"

namespace ingot {

/// The operands have one shape.
Tensor map_elements(ScalarOp op, DType result, const std::vector<Tensor>& operands);
Tensor cast_elements(const Tensor& x, DType result);
/// Combines each run of consecutive elements into one element of `shape`.
Tensor reduce_runs(ScalarOp op, const Tensor& x, const Ints& shape);
/// Combines element k of `updates` into element `positions[k]` of a copy of x.
Tensor combine_at(ScalarOp op, const Tensor& x, const Tensor& updates, const Ints& positions);
Tensor cumulate_along(ScalarOp op, const Tensor& x, int axis);
/// The positions that sort each row of x, as many as the last axis of `shape` has room for.
Tensor sort_rows(ScalarOp first, const Tensor& x, const Ints& shape);
/// [batch, m, k] times [batch, n, k] gives [batch, m, n].
Tensor multiply_matrices(const Tensor& a, const Tensor& b);

/// The values that an integer type other than u64 holds.
Interval limits_of(DType dtype);

}  // namespace ingot
