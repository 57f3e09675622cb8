// Chooses how a GPU sums products, by estimated time.
#pragma once

#include "ir/contraction.h"
#include "ir/program.h"
#include "passes/pipeline.h"

namespace ingot {

/// The quickest plan on so many multiprocessors, if the kernel is attention or a contraction of float32 or int32. Its
/// loops must be normalized.
std::optional<Contraction> plan_contraction(const Kernel& kernel, const Program& program,
                                            const PipelineOptions& options, int processors);

}  // namespace ingot
