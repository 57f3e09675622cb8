// A byte that follows from one other byte alone, as a quantized activation does, is looked up in a table.
#pragma once

#include "ir/program.h"
#include "ir/target.h"

namespace ingot {

/// Only where that is estimated to be quicker.
void tabulate_bytes(Kernel& kernel, const Target& target, Program& program);

}  // namespace ingot
