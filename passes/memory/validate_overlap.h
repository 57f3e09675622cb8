// The validator's proofs that a result never reaches what is still to be read of an operand that it overlaps.
#pragma once

#include "ir/program.h"

namespace ingot {

/// For a scheduled kernel, at the buffers' offsets.
bool stays_behind(const Kernel& kernel, int operand, const Program& program);
/// For the loop over bands that starts at step `loop`.
bool stays_behind(size_t loop, int result, int operand, const Program& program);

}  // namespace ingot
