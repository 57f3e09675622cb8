// Prints a kernel that the 8-bit routines of a microcontroller compute.
#pragma once

#include "codegen/code.h"
#include "ir/program.h"

namespace ingot {

/// Prints the body of its function, and gives the buffers that are its parameters.
std::vector<int> print_layer(const Kernel& kernel, const Program& program, Code& code);

}  // namespace ingot
