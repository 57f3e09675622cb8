// Kernels that are one call of a hand-written routine in runtime-min.
#pragma once

#include "codegen/code.h"
#include "ir/program.h"

namespace ingot {

bool is_routine(const Kernel& kernel);
/// Prints the call, and gives the buffers that it uses: the result `y`, and then `x0` unless it works in place.
std::vector<int> call_routine(const Kernel& kernel, const Program& program, Code& code);

}  // namespace ingot
