// Turns an index map round: from "which element does this point read" to "which points read this element".
#pragma once

#include "ir/access.h"

namespace ingot::frontend {

struct Inverse {
  /// Each element has this many candidates, which `reduction_axes_of(extents)` counts.
  Shape extents;
  /// A candidate's position in the domain, by the element's `axes_of`. Its guard holds if it does read the element.
  Access point;
};

/// `access` reads a tensor of `shape` at each point of `domain`. Neither may be empty for certain. Each point that
/// passes the access's guard is a candidate exactly once. Gives nothing for a map that clamps or is not linear.
std::optional<Inverse> invert(const Access& access, const Shape& domain, const Shape& shape);

}  // namespace ingot::frontend
