// Which sizes belong to one run through a region.
#pragma once

#include "ir/graph.h"

namespace ingot::frontend {

Names symbols_defined_in(const Region& region);
bool uses_any(const IndexExpr& size, const Names& symbols);
bool uses_any(const Shape& shape, const Names& symbols);

}  // namespace ingot::frontend
