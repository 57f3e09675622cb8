// Reshapes a kernel's loops without changing what it computes.
#pragma once

#include "ir/program.h"

namespace ingot {

/// Splits axes wherever that removes a quotient or remainder from an index.
void split_axes(Kernel& kernel);

/// Makes each index one address.
void use_addresses(Kernel& kernel, const Program& program);

/// Whether a normalized kernel only rolls one whole buffer into another. Sets its kind and its shifts to say so.
bool find_roll(Kernel& kernel, const Program& program);

/// The kernel with each index as one address, and its axes split, ordered by stride and merged where they can be.
Kernel normalize_loops(Kernel kernel, const Program& program);

/// A scheduled kernel in the form that generated loops have, even if a routine computes it: its band is narrowed, each
/// index of an activation is an address, and a routine's axes are in the order of its stores.
Kernel with_addresses(Kernel kernel, const Program& program);

/// Gives a reduction the guard of padding that cannot change its result, and so need not be read. Zero times an
/// infinity would.
void skip_padding(Kernel& kernel, Term& reduction, const Program& program);

/// The axes that the reductions other than the anchor depend on. Their loops must be outermost.
Names row_axes(const Kernel& kernel);

/// Whether a reduction reads just the row that is then replaced. Its result is complete before any of that is stored.
bool reads_own_row(const Kernel& kernel, const Term& reduction, const Term& load);

/// Roughly how far an address moves with one step of an axis; 0 only if it does not move.
int64_t distance_along(const IndexExpr& address, const Axis& axis);

}  // namespace ingot
