// The segments of an axis whose extent is known only at run time.
#pragma once

#include "codegen/segments.h"

namespace ingot {

std::vector<Segment> run_time_segments(const Kernel& kernel, const Axis& axis, const Stepping& stepping);

}  // namespace ingot
