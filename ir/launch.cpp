#include "ir/launch.h"

#include <algorithm>

#include "ir/grid.h"

namespace ingot {

std::vector<Interval> phases_of(const std::vector<Step>& steps) {
  std::vector<Interval> phases;
  for (int64_t first = 0, end = 1; first < std::ssize(steps); first = end++) {
    while (end < std::ssize(steps) && steps[end].start == Step::Start::Together) ++end;
    phases.resize(end, {first, end - 1});
  }
  return phases;
}

std::vector<Interval> launches_of(const std::vector<Step>& steps) {
  std::vector<Interval> launches;
  int depth = 0;
  for (int64_t now = 0; now < std::ssize(steps); ++now) {
    const Step& step = steps[now];
    if (launches.empty() || (depth == 0 && step.start == Step::Start::Launch)) launches.push_back({now, now});
    launches.back().hi = now;
    if (step.kind == Step::Kind::Loop || step.kind == Step::Kind::If) ++depth;
    if (step.kind == Step::Kind::End) --depth;
  }
  return launches;
}

bool checks_subscripts(const Step& step) { return step.kind == Step::Kind::Call && step.kernel.can_fail(); }

bool needs_host(const Step& step) { return step.kernel.kind == KernelKind::Extern && !step.kernel.grid; }

bool needs_last_report(const Program& program) {
  if (program.steps.empty()) return true;
  const auto last = std::span(program.steps).subspan(launches_of(program.steps).back().lo);
  return std::ranges::any_of(last, checks_subscripts) || needs_host(last[0]);
}

int64_t launch_count(const Program& program) {
  return std::ssize(launches_of(program.steps)) + (needs_last_report(program) ? 1 : 0);
}

int64_t leader_of(const std::vector<Step>& steps, int64_t step) {
  return steps[step].kernel.grid ? step - steps[step].kernel.grid->follows : step;
}

IndexExpr blocks_of(std::span<const Step> phase) {
  IndexExpr blocks;
  for (const Step& step : phase) {
    if (step.kernel.grid && step.kernel.grid->follows == 0) blocks = blocks + step.kernel.grid->blocks;
  }
  return blocks;
}

bool suits_a_cluster(std::span<const Step> phase) {
  const auto is_small = [](const Step& step) { return !step.kernel.grid || step.kernel.grid->small; };
  return blocks_of(phase).range().hi <= (std::ranges::all_of(phase, is_small) ? 4 * kClusterBlocks : kClusterBlocks);
}

int64_t control_words(const Program& program) {
  if (std::ranges::none_of(program.steps, std::mem_fn(&Step::can_fail))) return 0;
  return 1 + std::ssize(launches_of(program.steps)) +
         std::ranges::count(program.steps, Step::Kind::Symbol, &Step::kind);
}

}  // namespace ingot
