// A chain of buffers that take over each other's memory can be as long as the program, and `Program::owner` walks all
// of it. These serve where it would be asked for every kernel.
#pragma once

#include "ir/program.h"

namespace ingot {

/// The owner of each buffer.
std::vector<int> owners_of(const Program& program);

/// It is quick for the buffers of one kernel, once they have their offsets.
bool have_one_owner(const Program& program, int a, int b);

}  // namespace ingot
