#include <algorithm>
#include <numeric>

#include "passes/gpu/passes.h"
#include "passes/races.h"

namespace ingot {
namespace {

/// Gives the steps of a stretch without loops or branches, in order, the earliest phase that each could be in.
class Depths {
 public:
  explicit Depths(const Program& program) : program_(program) {
    for (const auto& [input, output] : program.shared) homes_[output] = input;
    for (const StateBuffers& state : program.states) homes_[state.after] = state.before;
  }

  int add(const Step& step) {
    const Uses uses(step, program_);
    int depth = uses.writes_state ? std::max(after_symbols_, after_checks_) : after_symbols_;
    for (const int id : uses.read) depth = std::max(depth, after_writes_[id]);
    for (const int id : uses.written) {
      depth = std::max({depth, after_reads_[id], program_.buffers[id].rewritten ? after_writes_[id] : 0});
      // So that it can still take the place of what it will share memory with.
      if (homes_.contains(id)) depth = std::max({depth, after_reads_[homes_[id]], after_writes_[homes_[id]]});
    }
    const auto raise = [&](int& after) { after = std::max(after, depth + 1); };
    for (const int id : uses.read) raise(after_reads_[id]);
    for (const int id : uses.written) raise(after_writes_[id]);
    if (uses.checks_subscripts) raise(after_checks_);
    // Every thread computes a symbol, so what follows need not wait for a barrier.
    if (step.kind == Step::Kind::Symbol) after_symbols_ = depth;
    return depth;
  }

 private:
  const Program& program_;
  std::map<int, int> homes_, after_reads_, after_writes_;
  int after_symbols_ = 0, after_checks_ = 0;
};

}  // namespace

void order_by_depth(Program& program) {
  std::vector<std::pair<size_t, int>> keys;  // The first step of the stretch, and the depth in it.
  std::optional<Depths> depths;
  size_t stretch = 0;
  for (const Step& step : program.steps) {
    if (!depths || !step.has_kernel()) {
      depths.emplace(program);
      stretch = keys.size();
    }
    keys.emplace_back(stretch, step.has_kernel() ? depths->add(step) : -1);
  }
  std::vector<size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t k) { return keys[k]; });
  std::vector<Step> steps = std::exchange(program.steps, {});
  for (const size_t k : order) program.steps.push_back(std::move(steps[k]));
}

}  // namespace ingot
