// The memory that `--max-ram` limits.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

/// In bytes.
struct Ram {
  int64_t arena = 0, state = 0;
  int64_t ports = 0;  ///< The inputs and outputs that are not in the arena.
  int64_t stack = 0;  ///< An allowance, since the C++ compiler decides. None on a large processor.

  int64_t total() const { return arena + state + ports + stack; }
};

/// Of a planned program.
Ram ram_of(const Program& program, const Target& target);

/// What the passes after `row-bands` make of a program, except that its weights are not packed.
Program plan_on_trial(Program program, const PipelineOptions& options);

/// Refuses a planned program that needs more than `--max-ram`. By then it is the smallest that could be found.
void check_budget(const Program& program, const PipelineOptions& options);

}  // namespace ingot
