// Follows the result of each matrix product to the next one. If, with all that lies between computed in place, the
// second weighs by a softmax of the first, they become one kernel and no score is stored. As the test is on what is
// computed, it does not matter how a model spells its scales, masks, biases and heads. A target needs a routine for
// such a kernel: a plain loop nest would compute each score many times over.
#include <algorithm>
#include <ranges>

#include "ir/attention.h"
#include "passes/decisions.h"
#include "passes/inlining.h"
#include "passes/pipeline.h"
#include "passes/recipes.h"
#include "passes/rewrites.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

constexpr size_t kMaxKernels = 8, kMaxTerms = 600;
// A few queries with many keys, as in decoding, store few scores and are better spread over the keys.
constexpr double kFewQueries = 8, kManyKeys = 128;
// Wider values would be taken in so many parts, each with its scores computed anew, that storing those is cheaper.
constexpr double kMostFeatures = 256;

// Fewer stay in a processor's cache as they are.
constexpr double kCachedScores = 1 << 18;

/// Proves two terms equal but for the names of their reductions' axes.
class Twins {
 public:
  explicit Twins(const Kernel& kernel) : terms_(kernel.terms) {}

  /// Whether a reduction combines the values that `term` takes along `axes`.
  bool reduces(int reduction, int term, const std::vector<Axis>& axes) {
    return pair_axes(axes, terms_[reduction].axes) && same(term, terms_[reduction].operands[0]);
  }

 private:
  bool pair_axes(const std::vector<Axis>& ours, const std::vector<Axis>& theirs) {
    if (!std::ranges::equal(ours, theirs, {}, &Axis::extent, &Axis::extent)) return false;
    for (size_t k = 0; k < ours.size(); ++k) renamed_[theirs[k].name] = ours[k].variable();
    return true;
  }

  bool same(int ours, int theirs) {
    if (!seen_.emplace(ours, theirs).second) return true;
    const Term &a = terms_[ours], &b = terms_[theirs];
    return a.kind == b.kind && a.dtype == b.dtype && a.op == b.op && a.buffer == b.buffer && a.literal == b.literal &&
           a.callee == b.callee && pair_axes(a.axes, b.axes) &&
           std::ranges::equal(a.operands, b.operands, [&](int x, int y) { return same(x, y); }) &&
           a.access == b.access.substitute(renamed_);
  }

  const std::vector<Term>& terms_;
  Bindings renamed_;
  std::set<std::pair<int, int>> seen_;
};

bool is_softmax(const Kernel& kernel, const Attention& found) {
  const std::vector<Axis>& keys = kernel.terms[found.mix.sum].axes;
  return Twins(kernel).reduces(found.largest, found.score, keys) &&
         Twins(kernel).reduces(found.total, found.exponential, keys);
}

// Why fusing would not pay.
Obstacle loss(const Kernel& kernel, const Attention& found, const Target& target) {
  const std::vector<Names> needs = kernel.dependencies();
  const double features = max_points(axes_outside(kernel.axes, needs[found.score]));
  const double keys = max_points(kernel.terms[found.mix.sum].axes);
  if (target.is_gpu()) {
    const double queries = max_points(axes_outside(kernel.axes, needs[found.mix.right]));
    if (features > kMostFeatures) return "the values are so wide that each score would be computed many times";
    return queries >= kFewQueries || keys <= kManyKeys ? nullptr : "so few queries are better spread over the keys";
  }
  const std::optional<Axis> queries = query_axis(kernel, found);
  if (!queries || queries->max_extent() < kManyKeys) return "there are too few queries to take in blocks";
  return keys * max_points(kernel.axes) / features >= kCachedScores ? nullptr
                                                                    : "the scores stay in the cache as they are";
}

class Fuser {
 public:
  Fuser(Program& program, const PipelineOptions& options)
      : program_(program),
        options_(options),
        regions_(program.regions()),
        readers_(program.buffers.size()),
        writers_(program.buffers.size()) {
    for (int now = 0; now < std::ssize(program.steps); ++now) {
      if (program.steps[now].buffer >= 0) readers_[program.steps[now].buffer].insert(now);
      set_kernel(now, std::exchange(kernel(now), {}));
    }
  }

  void run() {
    for (int now = 0; now < std::ssize(program_.steps); ++now) {
      if (kernel(now).kind == KernelKind::Matmul && !attention_in(kernel(now))) fuse_from(now);
    }
    program_.drop_empty_steps();
  }

 private:
  Kernel& kernel(int step) const { return program_.steps[step].kernel; }

  std::set<int>& steps_like(const Term& term) { return (term.kind == Kind::Load ? readers_ : writers_)[term.buffer]; }

  void set_kernel(int step, Kernel made) {
    for (const Term& term : kernel(step).terms) {
      if (term.touches_memory()) steps_like(term).erase(step);
    }
    for (const Term& term : made.terms) {
      if (term.touches_memory()) steps_like(term).insert(step);
    }
    kernel(step) = std::move(made);
  }

  // The steps that a result goes through, if all its ways lead to one matrix product. That is the last.
  std::vector<int> steps_from(int first) const {
    std::vector<int> passed;
    for (std::set<int> waiting = {first}; !waiting.empty() && passed.size() < kMaxKernels;) {
      const int now = passed.emplace_back(waiting.extract(waiting.begin()).value());
      if (program_.steps[now].kind != Step::Kind::Call || regions_[now] != regions_[first]) break;
      if (now != first && kernel(now).kind == KernelKind::Matmul) return waiting.empty() ? passed : std::vector<int>{};
      if (!makes_temporary(kernel(now), program_)) break;
      const std::set<int>& readers = readers_[kernel(now).store().buffer];
      if (readers.size() >= kMaxKernels) break;
      waiting.insert(readers.begin(), readers.end());
    }
    return {};
  }

  // Computes a step's result inside `fused`, which is to run at step `last`.
  bool absorb(Kernel& fused, int step, int last) const {
    const Kernel& producer = kernel(step);
    const auto changes = [&](const Term& term) {
      return term.kind == Kind::Load &&
             writers_[term.buffer].upper_bound(step) != writers_[term.buffer].upper_bound(last);
    };
    const auto is_partial = [&](const Term& term) {
      return term.buffer == producer.store().buffer && (!term.access.guard.empty() || !term.operands.empty());
    };
    if (writers_[producer.store().buffer].size() > 1 || fused.terms.size() > kMaxTerms ||
        std::ranges::any_of(producer.terms, changes) || std::ranges::any_of(fused.terms, is_partial))
      return false;
    inline_into(fused, producer);
    return true;
  }

  // Exporters scale the queries or keys in a step of their own.
  void absorb_scales(int last) {
    const auto is_cheap = [](const Term& term) {
      return term.kind == Kind::Map ? info(term.op).vector_cycles == 1 || term.op == ScalarOp::Div
                                    : term.touches_memory() || term.kind == Kind::Literal;
    };
    std::set<int> producers;
    for (const Term& term : kernel(last).terms) {
      if (term.kind == Kind::Load && writers_[term.buffer].size() == 1)
        producers.insert(*writers_[term.buffer].begin());
    }
    for (const int now : llvm::make_range(producers.begin(), producers.lower_bound(last))) {
      const Kernel& scale = kernel(now);
      if (program_.steps[now].kind != Step::Kind::Call || regions_[now] != regions_[last] || scale.terms.size() != 4 ||
          !std::ranges::all_of(scale.terms, is_cheap) || !makes_temporary(scale, program_) ||
          readers_[scale.store().buffer] != std::set{last})
        continue;
      if (Kernel fused = kernel(last); absorb(fused, now, last)) {
        set_kernel(last, std::move(fused));
        set_kernel(now, {});
      }
    }
  }

  void fuse_from(int first) {
    std::vector<int> parts = steps_from(first);
    if (parts.size() < 3) return;
    const int last = parts.back();
    parts.pop_back();
    Kernel fused = kernel(last);
    for (const int part : std::views::reverse(parts)) {
      if (!absorb(fused, part, last)) return;
    }
    const std::optional<Attention> found = attention_in(fused);
    if (!found || !is_softmax(fused, *found)) return;
    if (const Obstacle obstacle = fused.can_fail() ? "it checks an index" : loss(fused, *found, options_.target))
      return explain(options_, fused, [&] { return cat("this attention is not made one kernel: ", obstacle); });
    if (!admit_rewrite("makes one kernel of attention", fused.sources)) return;
    for (const int part : parts) set_kernel(part, {});
    set_kernel(last, std::move(fused));
    absorb_scales(last);
  }

  Program& program_;
  const PipelineOptions& options_;
  const std::vector<int> regions_;
  std::vector<std::set<int>> readers_, writers_;  // Steps, by buffer.
};

}  // namespace

void fuse_attention(Program& program, const PipelineOptions& options) {
  if (options.target.is_gpu() || suits_stages(options)) Fuser(program, options).run();
}

}  // namespace ingot
