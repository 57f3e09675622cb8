// Convolutions of a batch whose size is known only at run time.
#pragma once

#include "passes/convolution.h"
#include "passes/pipeline.h"

namespace ingot {

/// The outermost axis, if it is such a batch. Its items are planned for one at a time, since there may be only one.
std::optional<Axis> run_time_batch(const Convolution& convolution);

/// Where several items together are much quicker than each alone, makes two kernels: one for as many whole groups as
/// there are, and one for the items that are left.
void group_batches(Program& program, const PipelineOptions& options);

}  // namespace ingot
