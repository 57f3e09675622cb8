// A tile of results that become bytes is packed four vectors at a time, and the packing saturates them.
#pragma once

#include "codegen/terms.h"

namespace ingot {

/// The call that stores the array `results`, of `rows` times `vectors` operands of the kernel's last cast. Empty unless
/// that cast saturates and the rows, counted by `m`, are evenly spaced runs of vectors, counted by `n`.
std::string saturating_store(const Kernel& kernel, const Scope& scope, int64_t rows, int64_t vectors,
                             TermPrinter& terms);

}  // namespace ingot
