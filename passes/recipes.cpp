#include "passes/recipes.h"

#include <cmath>

#include "ir/attention.h"
#include "passes/batch_groups.h"
#include "passes/loops.h"
#include "passes/passes.h"
#include "passes/rewrites.h"
#include "passes/tiling.h"

namespace ingot {
namespace {

double direct_cycles(const Kernel& kernel, const Program& program, const PipelineOptions& options) {
  if (attention_in(kernel)) return HUGE_VAL;
  Kernel normal = normalize_loops(kernel, program);
  return choose_tiling(normal, program, options);
}

struct Choice {
  double cycles;
  Recipe recipe;
};

Choice choose(const std::vector<Recipe>& recipes, double to_beat, Program& program, const PipelineOptions& options) {
  Choice best{to_beat};
  for (const Recipe& recipe : recipes) {
    Stager trial(program, options);
    recipe(trial);
    if (const double cycles = trial.cycles(); cycles < best.cycles) best = {cycles, recipe};
  }
  return best;
}

std::vector<Recipe> offers(Recipes* source, const Kernel& kernel, const Program& program,
                           const PipelineOptions& options) {
  const bool suits =
      suits_stages(options) && kernel.contracts() && !kernel.footprint && !kernel.band && !kernel.can_fail();
  return suits ? source(kernel, program, options.target) : std::vector<Recipe>{};
}

void stage_kernels(Recipes* source, Program& program, const PipelineOptions& options) {
  for (Step& step : program.steps) {
    const std::vector<Recipe> recipes = offers(source, step.kernel, program, options);
    if (recipes.empty() || step.kind != Step::Kind::Call) continue;
    const Recipe recipe = choose(recipes, direct_cycles(step.kernel, program, options), program, options).recipe;
    if (!recipe || !admit_rewrite("does a kernel in stages", step.kernel.sources)) continue;
    Stager stager(program, options);
    recipe(stager);
    stager.adopt(step.kernel);
  }
}

}  // namespace

double best_cycles(const Kernel& kernel, Program& program, const PipelineOptions& options) {
  double cycles = direct_cycles(kernel, program, options);
  for (const auto& [pass, source] : {std::pair{"winograd", &winograd_recipes}, std::pair{"copy-panels", &panel_recipes},
                                     std::pair{"fuse-attention", &attention_recipes}}) {
    if (options.runs(pass)) cycles = choose(offers(source, kernel, program, options), cycles, program, options).cycles;
  }
  return cycles;
}

bool takes_stages(const Kernel& kernel, Program& program, const PipelineOptions& options) {
  return attention_in(kernel) || best_cycles(kernel, program, options) < direct_cycles(kernel, program, options);
}

void stage_attention(Program& program, const PipelineOptions& options) {
  stage_kernels(attention_recipes, program, options);
}

void winograd(Program& program, const PipelineOptions& options) {
  group_batches(program, options);
  stage_kernels(winograd_recipes, program, options);
}

void copy_panels(Program& program, const PipelineOptions& options) { stage_kernels(panel_recipes, program, options); }

}  // namespace ingot
