// Run-time sizes often have to agree without it being provable: a height and twice its half, or the batch sizes of two
// inputs. The model then checks, and returns an error status from a call on which they do not.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

/// The formula that a node checks to be zero, if it is such a check.
const IndexExpr* checked_zero(const Node& node);

// These are false if the relation can never hold.

bool check_equal(Builder& builder, const IndexExpr& a, const IndexExpr& b);
bool check_at_most(Builder& builder, const IndexExpr& a, const IndexExpr& b);

/// Has the model return an error status if any of these bools is true.
void check_none(const Array& faults);
/// Likewise, if any length is negative or above `most`.
void check_lengths(const Array& lengths, const IndexExpr& most);

/// The simpler of two sizes that must be equal, or the first if they cannot be.
IndexExpr common_size(Builder& builder, const IndexExpr& a, const IndexExpr& b);
/// Respells the sizes of two shapes so that they broadcast, as far as that can be checked. A run-time size that happens
/// to be 1 does not stretch.
void reconcile(Builder& builder, Shape& a, Shape& b);
/// The leading part of x, in a shape that is known not to be larger: usually its own, spelled differently.
Array respelled(const Array& x, const Shape& shape);
/// x in exactly this shape. Throws if it can never have it.
Array fitted(const Array& x, const Shape& shape, const char* what);
/// size / divisor. Throws if there is always a remainder.
IndexExpr checked_div(Builder& builder, const IndexExpr& size, int64_t divisor, const char* what);

}  // namespace ingot::frontend
