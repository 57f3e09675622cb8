// A launch costs microseconds, and a barrier between a few blocks a fraction of one. So neighbouring steps that need
// nothing of each other become a phase, and neighbouring phases that a few blocks can do become a launch.
#include <llvm/ADT/STLExtras.h>

#include <span>

#include "ir/launch.h"
#include "passes/gpu/passes.h"
#include "passes/races.h"

namespace ingot {
namespace {

// A launch is compiled as one function, in a time that grows faster than its length.
constexpr int64_t kMaxSteps = 32;
// A kernel that fills the GPU by itself gains nothing, and would get the registers that its greediest partner needs.
constexpr int64_t kMaxSharedBlocks = 8 * kProcessors;

int64_t most_blocks(const Step& step) { return step.kernel.grid ? step.kernel.grid->blocks.range().hi : 0; }

bool may_share(const Step& step) { return step.kernel.kind != KernelKind::Extern; }

void form_phases(Program& program) {
  const auto overlap = [&](int a, int b) { return program.owner(a) == program.owner(b); };
  std::vector<Uses> phase;
  for (Step& step : program.steps) {
    const Uses uses(step, program);
    const bool shares = step.has_kernel() && may_share(step) && most_blocks(step) <= kMaxSharedBlocks;
    const auto clashes = [&](const Uses& other) { return conflict(other, uses, program, overlap); };
    if (shares && !phase.empty() && std::ssize(phase) < kMaxSteps && llvm::none_of(phase, clashes)) {
      step.start = Step::Start::Together;
    } else {
      phase.clear();
    }
    if (shares) phase.push_back(uses);
  }
}

bool suits_a_cluster(std::span<const Step> phase) {
  int64_t blocks = 0;
  for (const Step& step : phase) blocks += most_blocks(step);
  const bool small = llvm::all_of(phase, [](const Step& step) { return !step.kernel.grid || step.kernel.grid->small; });
  return llvm::all_of(phase, may_share) && blocks <= (small ? 4 * kClusterBlocks : kClusterBlocks);
}

void form_chains(Program& program) {
  const std::vector<Interval> phases = phases_of(program.steps);
  int64_t chained = 0;
  for (const Interval launch : launches_of(program.steps)) {
    bool suits = true;
    for (int64_t now = launch.lo; now <= launch.hi; now = phases[now].hi + 1)
      suits = suits && suits_a_cluster(std::span(program.steps).subspan(now, phases[now].hi + 1 - now));
    const int64_t steps = launch.hi + 1 - launch.lo;
    const bool joins = suits && chained > 0 && chained + steps <= kMaxSteps;
    if (joins) program.steps[launch.lo].start = Step::Start::Phase;
    chained = joins ? chained + steps : suits ? steps : 0;
  }
}

}  // namespace

void share_launches(Program& program, const PipelineOptions&) {
  form_phases(program);
  form_chains(program);
}

}  // namespace ingot
