// Computes one kernel's result inside another, where that would have loaded it.
#pragma once

#include "ir/program.h"

namespace ingot {

/// The terms that load from the buffer.
std::vector<int> loads_of(const Kernel& kernel, int buffer);
/// Whether the kernel fills a buffer of the arena that need not exist, each element at its own position.
bool makes_temporary(const Kernel& kernel, const Program& program);
/// Replaces each load of such a kernel's result by its expression.
void inline_into(Kernel& reader, const Kernel& producer);

}  // namespace ingot
