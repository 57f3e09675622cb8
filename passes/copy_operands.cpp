// Constant weights are packed at compile time, and their padding is skipped. A product of two tensors that are both
// known only at run time has neither, so an operand that it reads many times may be worth a copy that lies better.
#include "passes/copy_operands.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>

#include "ir/attention.h"
#include "passes/loops.h"
#include "passes/passes.h"
#include "passes/rewrites.h"
#include "passes/tiling.h"

namespace ingot {
namespace {

constexpr double kLeastProducts = 1 << 14;
constexpr double kLeastReuse = 8;
constexpr double kWorthwhile = 0.85;
/// The tiler takes a guard for free, as it is where padding can be skipped.
constexpr double kGuardedCost = 1.5;
constexpr double kMostTrips = 100;
/// Kernels this close may share a copy. It would take too much memory to keep one for longer.
constexpr int kSharedSteps = 12;

/// One way for a contraction to read an operand.
struct Way {
  Term load;
  std::optional<Kernel> copy;  ///< What fills the buffer that it loads from, if that is not the operand's own.
  int inner_axis = -1;
  int before = 0;     ///< The step that the copy goes before.
  double cycles = 0;  ///< Of the copy, for each run of the contraction.
};

class OperandCopier {
 public:
  OperandCopier(Program& program, const PipelineOptions& options)
      : program_(program), options_(options), regions_(program.regions()) {
    for (int now = 0; now < std::ssize(program.steps); ++now) {
      for (const Term& term : program.steps[now].kernel.terms) {
        if (term.kind == Term::Kind::Store) writes_.emplace(term.buffer, now);
      }
    }
  }

  void run() {
    for (int now = 0; now < std::ssize(program_.steps); ++now) {
      if (program_.steps[now].kind == Step::Kind::Call) stage(now);
    }
    if (copies_.empty()) return;
    std::vector<Step> steps = std::exchange(program_.steps, {});
    for (int now = 0; now < std::ssize(steps); ++now) {
      for (auto& [before, copy] : llvm::make_range(copies_.equal_range(now)))
        program_.steps.push_back({.kernel = std::move(copy)});
      program_.steps.push_back(std::move(steps[now]));
    }
  }

 private:
  void stage(int step) {
    Kernel& kernel = program_.steps[step].kernel;
    const std::vector<int> factors = factors_of(kernel, program_);
    if (factors.empty() || factors[0] == factors[1] ||
        max_points(kernel.axes) * max_points(kernel.terms[kernel.anchor()].axes) < kLeastProducts)
      return;
    const size_t buffers = program_.buffers.size();
    const std::vector<Way> left = ways_to_read(step, factors[0]), right = ways_to_read(step, factors[1]);
    const auto adopt = [&](const std::array<const Way*, 2>& ways) {
      for (const auto& [factor, way] : llvm::zip(factors, ways)) {
        kernel.terms[factor] = way->load;
        program_.buffers[way->load.buffer].inner_axis = way->inner_axis;
      }
    };
    std::array best = {left.data(), right.data()};
    double least = kWorthwhile * cycles(kernel);
    for (const Way& a : left) {
      for (const Way& b : right) {
        adopt({&a, &b});
        const double total = cycles(kernel) + a.cycles + b.cycles;
        if (total < least) std::tie(least, best) = std::pair(total, std::array{&a, &b});
      }
    }
    const std::array plain = {left.data(), right.data()};
    if (best != plain && !admit_rewrite("lays out the operands of a product anew", kernel.sources)) best = plain;
    adopt(best);
    for (const Way* way : best) {
      if (way->copy) copies_.emplace(way->before, *way->copy);
    }
    if (!best[0]->copy && !best[1]->copy) program_.buffers.resize(buffers);
  }

  /// The first is the operand as it is.
  std::vector<Way> ways_to_read(int step, int factor) {
    const Kernel& kernel = program_.steps[step].kernel;
    const Term& load = kernel.terms[factor];
    const Shape shape = program_.buffers[load.buffer].type.shape;
    std::vector<Way> ways = {{load, {}, program_.buffers[load.buffer].inner_axis}};
    const auto [before, trips] = earliest(step, load.buffer);
    const double reads = trips * max_points(kernel.axes) * max_points(kernel.terms[kernel.anchor()].axes);
    if (reads < kLeastReuse * static_cast<double>(max_elements(shape))) return ways;
    const auto [padded, copy] = copy_of_box(kernel, load);
    for (const auto& [earlier, made] : llvm::make_range(copies_.lower_bound(before - kSharedSteps), copies_.end())) {
      if (earlier > before || regions_[earlier] != regions_[before] || made.axes != copy.axes ||
          made.terms[0] != copy.terms[0] || is_written(load.buffer, earlier, before))
        continue;
      Way& shared = ways.emplace_back(Way{padded, {}, program_.buffers[made.store().buffer].inner_axis});
      shared.load.buffer = made.store().buffer;
    }
    for (int axis = -1; axis + 1 < std::ssize(shape); ++axis) {
      if (axis >= 0 && shape[axis] == 1) continue;
      program_.buffers[padded.buffer].inner_axis = axis;
      ways.push_back({padded, copy, axis, before, cycles(copy) / trips});
    }
    return ways;
  }

  /// Even a buffer whose elements are written once may change, since the parts of a concat arrive one by one.
  bool is_written(int buffer, int first_step, int64_t end) const {
    return writes_.lower_bound({buffer, first_step}) != writes_.lower_bound({buffer, end});
  }

  /// The step before which a copy can be made, outside the loops that leave its source alone, and their trips.
  std::pair<int, double> earliest(int step, int source) const {
    double trips = 1;
    for (int loop = regions_[step]; loop >= 0 && program_.steps[loop].kind == Step::Kind::Loop; loop = regions_[loop]) {
      if (!is_static(program_.buffers[source].type.shape) || is_written(source, loop, std::ssize(program_.steps)))
        break;
      trips *= std::clamp(static_cast<double>(program_.steps[loop].trips.range().hi), 1.0, kMostTrips);
      step = loop;
    }
    return {step, trips};
  }

  double cycles(const Kernel& kernel) const {
    Kernel loops = normalize_loops(kernel, program_);
    const auto guarded = [&](int factor) { return !kernel.terms[factor].access.guard.empty(); };
    return choose_tiling(loops, program_, options_) *
           (llvm::any_of(factors_of(kernel, program_), guarded) ? kGuardedCost : 1);
  }

  /// The load from a new buffer that holds the padding too, and the kernel that fills it.
  std::pair<Term, Kernel> copy_of_box(const Kernel& kernel, const Term& load) {
    const Type source = program_.buffers[load.buffer].type;
    Type box = source;
    Term padded = load;
    Shape starts(source.rank());
    for (auto [index, extent, start] : llvm::zip(padded.access.index, box.shape, starts)) {
      Access bounds;
      bounds.keep_within(index, extent);
      const auto bounding = [&](const IndexExpr& condition) { return llvm::is_contained(bounds.guard, condition); };
      if (index.has_symbol() || !extent.is_constant() || std::erase_if(padded.access.guard, bounding) == 0) continue;
      const Interval range = index.range();
      start = range.lo;
      extent = range.hi - range.lo + 1;
      index = index - start;
    }
    // A condition that was dropped for one axis may have bounded another too.
    if (padded.access.guard.size() < load.access.guard.size()) {
      for (const auto& [index, extent] : llvm::zip(Shape(padded.access.index), box.shape))
        padded.access.keep_within(index, extent);
    }
    Access read;
    for (const auto& [axis, start, extent] : llvm::zip(axes_of(box.shape), starts, source.shape))
      read.keep_within(read.index.emplace_back(axis + start), extent);
    padded.buffer = program_.add_buffer({Storage::Arena, box});
    Kernel copy = copy_kernel(box, load.buffer, read, padded.buffer, {axes_of(box.shape)});
    copy.terms[0].literal = load.literal;
    copy.sources = kernel.sources;
    return {padded, copy};
  }

  Program& program_;
  const PipelineOptions& options_;
  const std::vector<int> regions_;
  std::set<std::pair<int, int64_t>> writes_;  // A buffer, and a step that stores to it.
  std::multimap<int, Kernel> copies_;         // By the step that they go before.
};

}  // namespace

std::vector<int> factors_of(const Kernel& kernel, const Program& program) {
  const std::optional<Dot> dot = kernel.contracts() ? dot_at(kernel, kernel.anchor()) : std::nullopt;
  const auto varies = [&](int factor) {
    const Term& load = kernel.terms[factor];
    return load.kind == Term::Kind::Load && load.dtype == DType::F32 && load.operands.empty() &&
           program.buffers[load.buffer].storage != Storage::Weight;
  };
  return dot && varies(dot->left) && varies(dot->right) ? std::vector{dot->left, dot->right} : std::vector<int>{};
}

std::set<int> filters_among_inputs(const Program& program, const PipelineOptions& options) {
  std::set<int> filters;
  if (options.target.core != Core::Large || !options.runs("copy-operands")) return filters;
  const auto is_plain = [](const IndexExpr& index) { return index.is_variable() || index.is_constant(); };
  for (const Kernel* kernel : program.kernels()) {
    for (const int factor : kernel->kind == KernelKind::Matmul ? std::vector<int>{} : factors_of(*kernel, program)) {
      const Term& load = kernel->terms[factor];
      if (program.buffers[load.buffer].storage == Storage::Input && llvm::all_of(load.access.index, is_plain))
        filters.insert(load.buffer);
    }
  }
  return filters;
}

void copy_operands(Program& program, const PipelineOptions& options) {
  if (options.target.core == Core::Large) OperandCopier(program, options).run();
}

}  // namespace ingot
