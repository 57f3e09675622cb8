// Kernels that prepare an operand for another, just before it.
#pragma once

#include "ir/program.h"

namespace ingot {

/// Gives the kernels that must come before the one that it changes.
using KernelEdit = std::function<std::vector<Kernel>(Kernel& kernel)>;

void edit_calls(Program& program, const KernelEdit& edit);

/// Ends the kernel by storing `value` in a new buffer, which has its axes. Those of one position then leave the kernel.
/// Gives the load of what it stores.
Term store_in_buffer(Kernel& kernel, int value, Program& program);

/// A load of the four bytes from where `load` reads a byte or a bfloat16. They must lie next to each other.
Term as_word(Term load);

/// The sum of a term over the axes. Over none, it is the term.
int add_sum(Kernel& kernel, int term, const std::vector<Axis>& axes);

}  // namespace ingot
