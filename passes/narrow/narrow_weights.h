// Cheapens a sum of floats times weights that are dequantized as they are read.
#pragma once

#include "ir/program.h"

namespace ingot {

void simplify_narrow_weights(Kernel& kernel, Program& program);

}  // namespace ingot
