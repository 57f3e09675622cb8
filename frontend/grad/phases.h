// Contractions in which a guard lets only some taps through, by the remainder of a position.
#pragma once

#include "frontend/grad/transpose.h"

namespace ingot::frontend {

/// As `contract`, with the factors' accesses by `axes_of(shape)` and `reduction_axes_of(extents)`. The gradient of a
/// strided window becomes one dense contraction for each remainder, and their results are interleaved.
Array contract_in_phases(const Factor& a, const Factor& b, const Shape& shape, const Shape& extents);

}  // namespace ingot::frontend
