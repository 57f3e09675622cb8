// Every pass, each defined in the file of its name. pipeline.cpp says what each does, and in which order.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

void remove_dead_code(Graph& graph);
void inline_regions(Graph& graph);
void integer_contractions(Graph& graph);
void keep_quantized(Graph& graph);
void fold_constants(Graph& graph);
void merge_common(Graph& graph);
void fuse_roll(Graph& graph);
void simplify_views(Graph& graph);
void simplify_algebra(Graph& graph);
void split_state(Graph& graph);
void ring_buffers(Graph& graph);
void append_caches(Graph& graph);
void fold_batch_norm(Graph& graph);
void look_up_one_hots(Graph& graph);
void move_scales(Graph& graph);
void separate_pools(Graph& graph);
void pack_bits(Graph& graph);

/// One kernel per primitive.
Program lower(const Graph& graph, const PipelineOptions& options);

/// Notes that the caller passes one buffer for an input and an output, if they fit.
void pair_up(Program& program, const std::string& input_name, const std::string& output_name);

void fuse_kernels(Program& program, const PipelineOptions& options);
void fuse_attention(Program& program, const PipelineOptions& options);
void place_concat(Program& program, const PipelineOptions& options);
void mirror_rings(Program& program, const PipelineOptions& options);
void choose_layout(Program& program, const PipelineOptions& options);
void copy_operands(Program& program, const PipelineOptions& options);
void order_kernels(Program& program, const PipelineOptions& options);
void row_bands(Program& program, const PipelineOptions& options);
void simplify_requantization(Program& program, const PipelineOptions& options);
void byte_products(Program& program, const PipelineOptions& options);
void stage_attention(Program& program, const PipelineOptions& options);
void copy_panels(Program& program, const PipelineOptions& options);
void winograd(Program& program, const PipelineOptions& options);
void schedule_kernels(Program& program, const PipelineOptions& options);
void pack_weights(Program& program, const PipelineOptions& options);
void rewrite_in_place(Program& program, const PipelineOptions& options);
void share_buffers(Program& program, const PipelineOptions& options);
void overlap_buffers(Program& program, const PipelineOptions& options);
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
