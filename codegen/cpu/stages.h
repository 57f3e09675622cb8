// Prints a kernel that runs in stages.
#pragma once

#include "codegen/code.h"
#include "ir/program.h"

namespace ingot {

/// Gives the buffers that the code uses, as TermPrinter does.
std::vector<int> print_stages(const Kernel& kernel, const Program& program, Code& code);

}  // namespace ingot
