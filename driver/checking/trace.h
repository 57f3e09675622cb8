// Finds the first tensor that emitted code gets wrong.
#pragma once

#include "driver/checking/check.h"

namespace ingot {

/// Builds the same program again, with its tensors copied out, and compares each with what the evaluator makes of the
/// emitted code's own operands. So an error counts where it arises, and not where it has grown. `got` is what the code
/// gave in the first steps. There is no divergence if those outputs follow from rounding alone. Throws if the tensors
/// cannot be had, or do not account for the outputs.
std::optional<Divergence> first_divergence(const Subject& subject, const PipelineOptions& options,
                                           const StepOutputs& got);

/// A harness for one program, built as `ingot run` would build it.
Harness build_program(Program program, const Target& target, unsigned time_limit);

}  // namespace ingot
