// Where memory is short, a result may start a margin below an operand that it is the last to read, and so cover that
// operand's rows as they are finished with. This only permits it: the arena's plan decides.
#include <algorithm>
#include <numeric>

#include "passes/decisions.h"
#include "passes/memory/overlap.h"
#include "passes/passes.h"
#include "passes/ram.h"
#include "passes/rewrites.h"

namespace ingot {
namespace {

bool fits_as_it_is(Program program, const PipelineOptions& options, int64_t budget) {
  plan_arena(program, options);
  return ram_of(program, options.target).total() <= budget;
}

}  // namespace

void overlap_buffers(Program& program, const PipelineOptions& options) {
  if (!options.target.is_microcontroller() && (!options.max_ram || fits_as_it_is(program, options, *options.max_ram)))
    return;
  const auto lives = lifetimes(program);
  const Ints use = arena_use(program);
  Ints steps(program.steps.size());
  std::iota(steps.begin(), steps.end(), 0);
  std::ranges::stable_sort(steps, std::greater{}, [&](int64_t step) { return use[step]; });
  int64_t peak = 0;
  for (const int64_t now : steps) {
    // A step somewhat below the peak may still need it, since its neighbours leave its operand off the arena's ends.
    if (4 * use[now] <= 3 * peak) break;
    const Step& step = program.steps[now];
    if (!step.over_bands && (step.kind != Step::Kind::Call || step.kernel.band)) continue;
    const Overlap overlap = find_overlap(program, lives, now);
    peak = std::max(peak, use[now] - overlap.saved);
    if (overlap.saved == 0) continue;
    if (!admit_rewrite("lets a result overlap its operand",
                       program.steps[step.over_bands ? now + 1 : now].kernel.sources))
      continue;
    Buffer& result = program.buffers[overlap.result];
    (overlap.same_place ? result.over : result.behind) = overlap.operand;
    result.margin = overlap.margin;
    explain(options, step.kernel, [&] {
      return cat("may cover the rows of its operand as it finishes with them, which saves ", overlap.saved, " bytes");
    });
  }
}

}  // namespace ingot
