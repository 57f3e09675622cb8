// Reshapes a kernel's loops without changing what it computes.
#pragma once

#include "ir/program.h"

namespace ingot {

/// Splits axes wherever that removes a quotient or remainder from an index.
void split_axes(Kernel& kernel);

/// The kernel with each index as one address, and its axes split, ordered by stride and merged where they can be.
Kernel normalize_loops(Kernel kernel, const Program& program);

/// A scheduled kernel in the form that generated loops have, even if a routine computes it: its band is narrowed, each
/// index of an activation is an address, and a routine's axes are in the order of its stores.
Kernel with_addresses(Kernel kernel, const Program& program);

/// The axes that the reductions other than the anchor depend on. Their loops must be outermost.
Names row_axes(const Kernel& kernel);

/// Roughly how far an address moves with one step of an axis; 0 only if it does not move.
int64_t distance_along(const IndexExpr& address, const Axis& axis);

}  // namespace ingot
