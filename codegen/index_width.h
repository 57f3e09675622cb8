// Whether indices fit the 32 bits that a microcontroller has for them.
#pragma once

#include "ir/program.h"

namespace ingot {

/// Whether some size, position or part of an address may need more.
bool needs_wide_indices(const Program& program);

}  // namespace ingot
