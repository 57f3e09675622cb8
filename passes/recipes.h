// The ways in which a kernel that has not been scheduled could be done in stages, and the choice among them.
#pragma once

#include "ir/attention.h"
#include "passes/stages.h"

namespace ingot {

using Recipe = std::function<void(Stager&)>;
using Recipes = std::vector<Recipe>(const Kernel& kernel, const Program& program, const Target& target);

Recipes winograd_recipes, panel_recipes, attention_recipes;

/// The longest axis that neither keys nor values follow, if there is one.
std::optional<Axis> query_axis(const Kernel& kernel, const Attention& terms);

/// The estimated cycles of the quickest way, with stages or without.
double best_cycles(const Kernel& kernel, Program& program, const PipelineOptions& options);
/// Whether that way has stages.
bool takes_stages(const Kernel& kernel, Program& program, const PipelineOptions& options);

}  // namespace ingot
