// Deals kernels out to a processor's threads, and proves that they do not race.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

/// What `share-work` does, with the least work that a thread is given.
void share_kernels(Program& program, int threads, double grain_cycles);

/// Whether a scheduled kernel would have to stay on one thread if its result took the operand's memory.
bool overwriting_costs_threads(const Kernel& kernel, int operand, const PipelineOptions& options);

/// How many of a scheduled kernel's outermost loops have trips that can run in any order, and at once. `aliases` says
/// which buffers start where its result does.
size_t independent_loops(const Kernel& kernel, const std::function<bool(int buffer)>& aliases);

/// Whether what a kernel reads of its result's buffer may be what it writes. The parts of a concat are each another's.
bool may_reread(const Kernel& kernel, const Program& program);

/// Whether a kernel's blocks pass nothing to each other, given a scratch each.
bool has_independent_blocks(const Kernel& kernel, const std::function<bool(int buffer)>& aliases);

/// Throws unless, at the planned offsets, all that threads do at once is independent.
void validate_sharing(const Program& program);

}  // namespace ingot
