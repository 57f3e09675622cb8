// Decides from a kernel's addresses whether it can write over what it reads.
#pragma once

#include "ir/program.h"

namespace ingot {

/// Whether a scheduled kernel still gives the same result when its output starts at the same address as `operand`.
bool may_overwrite(const Kernel& kernel, int operand, const Program& program);

}  // namespace ingot
