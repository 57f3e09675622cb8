// Decides from a kernel's addresses whether it can write over what it reads.
#pragma once

#include "passes/decisions.h"

namespace ingot {

/// Why a scheduled kernel would give another result if its output started at the same address as `operand`.
Obstacle obstacle_to_overwriting(const Kernel& kernel, int operand, const Program& program);

inline bool may_overwrite(const Kernel& kernel, int operand, const Program& program) {
  return obstacle_to_overwriting(kernel, operand, program) == nullptr;
}

}  // namespace ingot
