// Gives a load a copy of its own to read, in which its padding is real.
#pragma once

#include "ir/program.h"

namespace ingot {

/// Points the load to the copy, and gives the kernels that make it. There are none if the padding is not around a box,
/// or the copy would be far larger. Its innermost window may be read `slack` places too far.
std::vector<Kernel> read_padded_copy(Kernel& kernel, int load, int64_t slack, Program& program);

}  // namespace ingot
