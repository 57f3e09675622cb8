// Chooses a kernel's vector axis and register tile by estimated time.
#pragma once

#include "ir/program.h"
#include "passes/pipeline.h"

namespace ingot {

/// Sets the schedule of a kernel whose loops are normalized, and gives its estimated cycles.
double choose_tiling(Kernel& kernel, const Program& program, const PipelineOptions& options);

/// The axes that a load ranges over, outermost first, if it reads weights that can be stored in any order.
std::optional<std::vector<Axis>> packable_axes(const Kernel& kernel, const Term& load, const Program& program);

}  // namespace ingot
