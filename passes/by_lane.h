// AArch64 multiplies a vector by any one lane of another. So a factor that is the same for all lanes is loaded four
// steps of its sum at a time, and not once for each.
#pragma once

#include "ir/kernel.h"
#include "ir/target.h"

namespace ingot {

/// The load in the kernel's anchor that can be read so when `vector_axis` runs in vectors, or -1. `packed` marks the
/// loads of weights that will be stored in the order in which they are read.
int factor_by_lane(const Kernel& kernel, const std::string& vector_axis, const std::vector<bool>& packed,
                   const Target& target);

}  // namespace ingot
