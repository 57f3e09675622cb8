// TFLite adds two tensors of bytes by three fixed-point multiplications, each with its roundings.
#pragma once

#include "ir/program.h"

namespace ingot {

/// Replaces them by `(a x + b y + c) >> shift`, wherever that gives the same for every pair of bytes.
void simplify_byte_sums(Kernel& kernel, const Program& program);

}  // namespace ingot
