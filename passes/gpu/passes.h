// The parts of passes that only a GPU needs.
#pragma once

#include "ir/grid.h"
#include "passes/pipeline.h"

namespace ingot {

/// The multiprocessors that a large kernel should fill. Grids are right for any number.
constexpr int kProcessors = 132;

/// Puts each step as early as it can go, so that those which need nothing of each other are neighbours.
void order_by_depth(Program& program);

/// Gives every kernel a grid. One that would leave most of the GPU idle becomes several.
void schedule_for_gpu(Program& program, const PipelineOptions& options);
/// Gives one kernel its grid.
void schedule_for_gpu(Kernel& kernel, const Program& program, const PipelineOptions& options);
/// For a kernel whose loops are normalized.
Grid choose_grid(Kernel& kernel, const Program& program, const PipelineOptions& options);
/// How many elements of this size a thread can take at once along the last of these axes.
int width_along(const std::vector<Axis>& axes, int64_t element_bytes);
/// For this many threads.
IndexExpr blocks_for(const IndexExpr& threads);

/// Leaves out the taps of a strided, transposed convolution that meet no input. The loops are not yet normalized.
void skip_holes(Kernel& kernel, const Program& program);

/// The kernels that sort in stages, each merging the runs of the one before.
std::vector<Kernel> stage_sort(const Kernel& sort, Program& program);
/// Takes from a scheduled kernel the reductions that are too long for its few groups, as kernels to run before it.
std::vector<Kernel> stage_reductions(Kernel& kernel, Program& program, const PipelineOptions& options);

}  // namespace ingot
