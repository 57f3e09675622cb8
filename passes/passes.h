// The passes, and parts of passes, that something besides the pipeline calls. A new pass needs no line here.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

void simplify_views(Graph& graph);
void push_slices(Graph& graph);

/// One kernel per primitive.
Program lower(const Graph& graph, const PipelineOptions& options);

/// Notes that the caller passes one buffer for an input and an output, if they fit.
void pair_up(Program& program, const std::string& input_name, const std::string& output_name);

void place_concat(Program& program, const PipelineOptions& options);
void row_bands(Program& program, const PipelineOptions& options);
void stage_attention(Program& program, const PipelineOptions& options);
void copy_panels(Program& program, const PipelineOptions& options);
void winograd(Program& program, const PipelineOptions& options);
void schedule_kernels(Program& program, const PipelineOptions& options);
void rewrite_in_place(Program& program, const PipelineOptions& options);
void plan_arena(Program& program, const PipelineOptions& options);

/// The kernel that copies a box of this type. Both accesses use `axes_of(box.shape)`.
Kernel copy_kernel(const Type& box, int from, const Access& read, int to, const Access& written);

/// Orders, merges and tiles the loops of one kernel.
void schedule_kernel(Kernel& kernel, const Program& program, const PipelineOptions& options);

/// Replays the program to prove that no buffer is overwritten while it is needed. It shares no logic with the planner.
void validate_plan(const Program& program);
/// The same for the rows in loops over bands, before kernels are scheduled.
void validate_bands(const Program& program);

}  // namespace ingot
