// Chooses the loops over bands. For a ladder of ever lower limits on the arena, a dynamic program finds the quickest
// set of loops that keeps within each. Those that look best are then planned in full, since estimates miss alignment
// and gaps. The ladder does not depend on the budget, so a budget that is named as possible always is.
#include <llvm/ADT/ArrayRef.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "passes/memory/band_survey.h"
#include "passes/passes.h"
#include "passes/ram.h"

namespace ingot {
namespace {

constexpr int kRungs = 16;
// Less would not pay for the loops' code.
constexpr double kLeastGain = 0.97;
constexpr size_t kMostTrials = 5;

struct Plan {
  std::vector<Candidate> loops;
  int64_t bytes = 0;
  double delay = 0;
};

/// The best plan in which no step needs more than `limit`. `cost` is a plan's `bytes` or `delay`.
template <class Cost>
Plan best_plan(const Survey& survey, int64_t limit, Cost Plan::* cost) {
  // For the steps before each, the best plan without its loops, and the last of those.
  struct Prefix {
    std::optional<Plan> plan;
    const Candidate* loop = nullptr;
  };
  std::vector<Prefix> best(survey.use().size() + 1);
  best[0].plan = Plan{};
  const auto offer = [&](const Candidate& part, const Candidate* loop) {
    const std::optional<Plan>& before = best[part.first].plan;
    if (!before || part.bytes > limit) return;
    const Plan plan{{}, std::max(before->bytes, part.bytes), before->delay + part.delay};
    Prefix& known = best[part.last + 1];
    if (!known.plan || plan.*cost < *known.plan.*cost) known = {plan, loop};
  };
  auto loop = survey.candidates().begin();
  for (int step = 0; step < std::ssize(survey.use()); ++step) {
    offer({.first = step, .last = step, .bytes = survey.use()[step]}, nullptr);
    for (; loop != survey.candidates().end() && loop->first == step; ++loop) offer(*loop, &*loop);
  }
  Plan plan = best.back().plan.value_or(Plan{});
  for (size_t end = best.size() - 1; end > 0; end = best[end].loop ? best[end].loop->first : end - 1) {
    if (best[end].loop) plan.loops.push_back(*best[end].loop);
  }
  std::ranges::reverse(plan.loops);
  return plan;
}

/// From the quickest, which has no loops, to the smallest.
std::vector<Plan> ladder(const Survey& survey) {
  const int64_t least = best_plan(survey, INT64_MAX, &Plan::bytes).bytes;
  std::vector<Plan> plans = {best_plan(survey, INT64_MAX, &Plan::delay)};
  const double ratio = std::pow(static_cast<double>(least + 1) / static_cast<double>(plans[0].bytes + 1), 1.0 / kRungs);
  while (plans.back().bytes > least) {
    const auto limit = static_cast<int64_t>(static_cast<double>(plans.back().bytes) * std::min(ratio, 0.99));
    plans.push_back(best_plan(survey, std::max(limit, least), &Plan::delay));
  }
  return plans;
}

class Chooser {
 public:
  Chooser(const Survey& survey, const PipelineOptions& options)
      : survey_(survey), options_(options), plans_(ladder(survey)), tried_(plans_.size()) {}

  /// The plan that a microcontroller gets by default if it fits, or else the quickest that does, or else the smallest.
  const Plan& choose() {
    if (plans_.size() == 1) return plans_[0];
    const size_t usual = options_.target.is_microcontroller() ? best_bargain() : 0;
    const int64_t budget = options_.max_ram.value_or(INT64_MAX);
    if (ram(usual).total() <= budget) return plans_[usual];
    for (size_t k = 0; k < plans_.size(); ++k) {
      if (estimate(k) <= budget && ram(k).total() <= budget) return plans_[k];
    }
    return plans_[*std::ranges::min_element(rungs(), {}, [&](size_t k) { return ram(k).total(); })];
  }

 private:
  std::ranges::iota_view<size_t, size_t> rungs() const { return {0, plans_.size()}; }

  const Ram& ram(size_t rung) {
    std::optional<Ram>& known = tried_[rung];
    if (!known)
      known = ram_of(plan_on_trial(with_loops(survey_.program(), survey_.place(plans_[rung].loops)), options_),
                     options_.target);
    return *known;
  }

  int64_t estimate(size_t rung) { return ram(0).total() - ram(0).arena + plans_[rung].bytes; }

  // Without a budget, memory and time weigh the same.
  double price(size_t rung, int64_t bytes) const {
    return static_cast<double>(bytes) * (1 + plans_[rung].delay) * (rung == 0 ? kLeastGain : 1);
  }

  size_t best_bargain() {
    std::vector<size_t> order;
    std::ranges::copy(rungs() | std::views::drop(1), std::back_inserter(order));
    std::ranges::stable_sort(order, {}, [&](size_t k) { return price(k, estimate(k)); });
    size_t best = 0;
    for (const size_t k : llvm::ArrayRef(order).take_front(kMostTrials)) {
      const double to_beat = price(best, ram(best).total());
      if (price(k, estimate(k)) < to_beat && price(k, ram(k).total()) < to_beat) best = k;
    }
    return best;
  }

  const Survey& survey_;
  const PipelineOptions& options_;
  const std::vector<Plan> plans_;
  std::vector<std::optional<Ram>> tried_;
};

}  // namespace

void row_bands(Program& program, const PipelineOptions& options) {
  if (!options.target.is_microcontroller() && !options.max_ram) return;
  PipelineOptions on_trial = options;
  on_trial.decisions = nullptr;  // What passes decide about a plan that is only tried is of no interest.
  const Survey survey(program, on_trial);
  Chooser chooser(survey, on_trial);
  std::vector<PlacedLoop> loops = survey.place(chooser.choose().loops);
  std::erase_if(loops, [&](const PlacedLoop& placed) { return !admit_loop(placed, program); });
  program = with_loops(program, loops);
  validate_bands(program);
}

}  // namespace ingot
