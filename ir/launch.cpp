#include "ir/launch.h"

#include <algorithm>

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

int64_t control_words(const Program& program) {
  if (std::ranges::none_of(program.steps, std::mem_fn(&Step::can_fail))) return 0;
  return 1 + std::ssize(launches_of(program.steps)) +
         std::ranges::count(program.steps, Step::Kind::Symbol, &Step::kind);
}

}  // namespace ingot
