// A tile of results that become bytes is packed four vectors at a time, and the packing saturates them.
#pragma once

#include "codegen/terms.h"

namespace ingot {

/// The call that stores the array `results`, of `rows` times `vectors` values of the kernel's `saturated_term`. Empty
/// unless it has one and the rows, counted by `m`, are evenly spaced runs of vectors, counted by `n`.
std::string saturating_store(const Kernel& kernel, const Scope& scope, int64_t rows, int64_t vectors,
                             TermPrinter& terms);

}  // namespace ingot
