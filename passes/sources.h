// The model's own nodes that a node or kernel is credited to.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// As `add_sources` for lists without repeats, but of a very long list only both ends are kept. Any number of views can
/// become one, and every reader of that would otherwise copy all their names.
void merge_sources(std::vector<std::string>& sources, const std::vector<std::string>& more);

}  // namespace ingot
