// Prints one kernel as a C++ function.
#pragma once

#include "ir/program.h"

namespace ingot {

struct Function {
  std::string result;      ///< `bool` if it can find a subscript out of range, or else `void`.
  std::string definition;  ///< From the parameters on. It is the same for kernels that can share a function.
  std::vector<int> buffers;
  Names symbols;  ///< Passed after the buffers.
};

Function print_function(const Kernel& kernel, const Program& program);

}  // namespace ingot
