// A size such as `n - 2` is negative at the low end of some ranges, and no kernel is made for that.
#pragma once

#include "ir/graph.h"

namespace ingot::frontend {

/// Has the model return an error status before any node that would have a result of negative size.
void check_for_negative_sizes(Graph& graph);

}  // namespace ingot::frontend
