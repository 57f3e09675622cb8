// Arrays with one more leading axis, as --steps takes and gives them.
#pragma once

#include "driver/harness.h"
#include "frontend/read_model.h"

namespace ingot {

/// The names of the inputs and outputs that a caller sees, which are all but state.
std::vector<std::string> open_inputs(const Graph& graph);
std::vector<std::string> open_outputs(const Graph& graph);

/// What each array holds for the first step. Throws unless all hold the same number of steps, and at least one.
std::vector<NamedTensor> first_step(const std::vector<NamedTensor>& arrays);
/// The inputs of every step, for a model that was read with the first step of these arrays.
Steps all_steps(const Model& model, const std::vector<NamedTensor>& arrays);
std::vector<NamedTensor> stack_steps(const std::vector<std::vector<NamedTensor>>& outputs);

}  // namespace ingot
