// Proves subscripts in range, so that they need no check at run time.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Whether indices are below `extent` and not negative for certain: constants, clamped, or read from a table whose
/// entries all are. `low` and `high` say which of the two is still to be shown.
bool all_within(Value indices, int64_t extent, bool low = true, bool high = true);

}  // namespace ingot
