// Makes a failing trial as small as it can be while it fails in the same way.
#pragma once

#include "tests/random/tester.h"

namespace ingot {

/// Drops options, calls, outputs and states, and cuts the graph short at either end and in the middle.
Trial shrink(Trial trial, Finding::Kind kind);

/// With those in regions.
int count_nodes(const Graph& graph);

}  // namespace ingot
