// A launch costs microseconds, and a barrier between a few blocks a fraction of one. So neighbouring steps that need
// nothing of each other become a phase, and neighbouring phases that a few blocks can do become a launch.
#include <llvm/ADT/STLExtras.h>

#include "ir/launch.h"
#include "ir/owners.h"
#include "passes/gpu/passes.h"
#include "passes/races.h"
#include "passes/rewrites.h"

namespace ingot {
namespace {

// A launch is compiled as one function, in a time that grows faster than its length.
constexpr int64_t kMaxSteps = 32;
// A kernel that fills the GPU by itself gains nothing, and would get the registers that its greediest partner needs.
constexpr int64_t kMaxSharedBlocks = 8 * kProcessors;

bool may_share(const Step& step) { return step.kernel.kind != KernelKind::Extern; }

// Lets a step join the phase that starts at `first`, if it needs nothing of those steps, or only what its own thread
// did.
bool join_phase(Program& program, const std::vector<int>& owners, int64_t first, int64_t now) {
  const auto overlap = [&](int a, int b) { return owners[a] == owners[b]; };
  Step& step = program.steps[now];
  const Uses uses(step, program);
  std::set<int64_t> leaders;
  for (int64_t other = first; other < now; ++other) {
    const Step& earlier = program.steps[other];
    if (!conflict({earlier, program}, uses, program, overlap)) continue;
    if (!stay_in_thread(earlier.kernel, step.kernel, program, overlap)) return false;
    leaders.insert(leader_of(program.steps, other));
  }
  if (leaders.size() > 1 || !admit_rewrite("runs a kernel beside those before it", step.kernel.sources)) return false;
  if (!leaders.empty()) {
    Grid grid = *step.kernel.grid;
    grid.follows = static_cast<int>(now - *leaders.begin());
    step.kernel.grid = std::make_shared<Grid>(grid);
  }
  step.start = Step::Start::Together;
  return true;
}

void form_phases(Program& program) {
  const std::vector<int> owners = owners_of(program);
  for (int64_t now = 0, first = 0; now < std::ssize(program.steps); ++now) {
    const Step& step = program.steps[now];
    if (!step.has_kernel() || !may_share(step) || blocks_of({&step, 1}).range().hi > kMaxSharedBlocks) {
      first = now + 1;
    } else if (now > first && (now - first == kMaxSteps || !join_phase(program, owners, first, now))) {
      first = now;
    }
  }
}

void form_chains(Program& program) {
  const std::vector<Interval> phases = phases_of(program.steps);
  int64_t chained = 0;
  for (const Interval launch : launches_of(program.steps)) {
    bool suits = true;
    for (int64_t now = launch.lo; now <= launch.hi; now = phases[now].hi + 1) {
      const auto phase = std::span(program.steps).subspan(now, phases[now].hi + 1 - now);
      suits = suits && suits_a_cluster(phase) && llvm::all_of(phase, may_share);
    }
    const int64_t steps = launch.hi + 1 - launch.lo;
    const bool joins = suits && chained > 0 && chained + steps <= kMaxSteps &&
                       admit_rewrite("chains a launch to the one before", program.steps[launch.lo].kernel.sources);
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
