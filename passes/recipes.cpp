#include "passes/recipes.h"

#include <cmath>

#include "ir/attention.h"
#include "passes/batch_groups.h"
#include "passes/loops.h"
#include "passes/passes.h"
#include "passes/rewrites.h"
#include "passes/signature.h"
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
  int recipe = -1;
};

Choice choose(const Kernel& kernel, const std::vector<Recipe>& recipes, double to_beat, Program& program,
              const PipelineOptions& options) {
  Choice best{to_beat};
  for (int k = 0; k < std::ssize(recipes); ++k) {
    Stager trial(kernel, program, options);
    recipes[k](trial);
    if (const double cycles = trial.cycles(); cycles < best.cycles) best = {cycles, k};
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
  std::unordered_map<std::string, int> chosen;  // By signature.
  for (Step& step : program.steps) {
    const std::vector<Recipe> recipes = offers(source, step.kernel, program, options);
    if (recipes.empty() || step.kind != Step::Kind::Call) continue;
    const auto [entry, added] = chosen.try_emplace(signature_of(step.kernel, program));
    int& recipe = entry->second;
    if (added)
      recipe = choose(step.kernel, recipes, direct_cycles(step.kernel, program, options), program, options).recipe;
    if (recipe < 0 || !admit_rewrite("does a kernel in stages", step.kernel.sources)) continue;
    Stager stager(step.kernel, program, options);
    recipes.at(recipe)(stager);
    stager.adopt(step.kernel);
  }
}

}  // namespace

double best_cycles(const Kernel& kernel, Program& program, const PipelineOptions& options) {
  double cycles = direct_cycles(kernel, program, options);
  for (const auto& [pass, source] : {std::pair{"winograd", &winograd_recipes}, std::pair{"copy-panels", &panel_recipes},
                                     std::pair{"fuse-attention", &attention_recipes}}) {
    if (options.runs(pass))
      cycles = choose(kernel, offers(source, kernel, program, options), cycles, program, options).cycles;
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
