// A deep network repeats a few kernels many times, and what is estimated for one holds for all.
#pragma once

#include "ir/program.h"

namespace ingot {

/// The same for kernels that are not scheduled yet, and differ only in which buffers of a type and layout they use.
std::string signature_of(const Kernel& kernel, const Program& program);

}  // namespace ingot
