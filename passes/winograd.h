// Convolutions in fewer multiplications.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

/// The estimated cycles of a kernel that has not been scheduled, or of Winograd's method where that would be chosen.
double best_cycles(const Kernel& kernel, Program& program, const PipelineOptions& options);

}  // namespace ingot
