// Prints one kernel as a C++ function.
#pragma once

#include "codegen/functions.h"

namespace ingot {

Function print_function(const Kernel& kernel, const Program& program);

}  // namespace ingot
