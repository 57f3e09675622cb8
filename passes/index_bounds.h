// Proves subscripts in range, so that they need no check at run time.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Whether indices are below `extent` and not negative for certain: constants, clamped, masked, widened from a
/// narrow type, or read from a table whose entries all are.
bool all_within(Value indices, int64_t extent);

}  // namespace ingot
