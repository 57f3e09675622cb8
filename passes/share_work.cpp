// Schedules stay as they are, so each element is computed by the same instructions whichever thread has it. Threads
// get consecutive stretches of the outermost loops, and so tend to read the rows that they wrote in the layer before.
#include "passes/share_work.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>

#include "ir/owners.h"
#include "ir/sharing.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

constexpr double kGrainCycles = 3000;  // Waking a spinning thread, and fetching what it wrote, takes about half.
constexpr double kMemoryCycles = 2.5;  // For a vector from the second-level cache.
constexpr int64_t kTilesPerThread = 32;

// A rough estimate, which only has to tell small kernels from large ones.
double cycles_of(const Kernel& kernel) {
  if (kernel.kind == KernelKind::Roll)
    return max_points(kernel.axes) * static_cast<double>(size_of(kernel.store().dtype)) / 32;
  std::vector<Axis> all = kernel.axes;
  int lanes = kernel.schedule.lanes;
  for (const Term& term : kernel.terms) {
    if (term.kind == Kind::Reduce) llvm::append_range(all, term.axes);
    lanes = std::max(lanes, term.lanes);
  }
  if (kernel.kind == KernelKind::Sort) return max_points(all) / max_points({kernel.axes.back()}) * 8;
  double cycles = 0;
  for (const auto& [term, needs] : llvm::zip(kernel.terms, kernel.dependencies())) {
    const double each = term.kind == Kind::Map  ? std::max<int>(info(term.op).vector_cycles, 1)
                        : term.touches_memory() ? kMemoryCycles
                                                : 1;
    const double times = max_points(all) / max_points(axes_outside(all, needs));
    cycles += kernel.has_vector_form(term) ? times * each / lanes : times * each;
  }
  return cycles;
}

// Of the outermost loops, at the smallest and the largest sizes.
Interval tiles_of(const Kernel& kernel, size_t depth) {
  IndexExpr tiles = 1;
  for (const Axis& axis : llvm::ArrayRef(kernel.axes).take_front(depth))
    tiles = tiles * ceil_div(max(axis.extent, 0), kernel.schedule.step(axis.name));
  return tiles.range();
}

// Loops are cut no deeper than it takes to even out the threads' shares.
size_t depth_for(const Kernel& kernel, size_t most, int threads) {
  size_t depth = kernel.is_opaque() ? most : 0;
  while (depth < most && tiles_of(kernel, depth).lo < kTilesPerThread * threads) ++depth;
  return depth;
}

bool is_large(const Kernel& kernel, double grain) {
  return max_points(kernel.axes) > 1 && cycles_of(kernel) >= 2 * grain;
}

class Dealer {
 public:
  Dealer(Program& program, int threads, double grain)
      : program_(program), owners_(owners_of(program)), threads_(threads), grain_(grain) {}

  void share(Kernel& kernel) {
    // Such a result covers an operand's rows as one thread finishes with them.
    if (program_.buffers[kernel.store().buffer].behind >= 0) return;
    kernel.stages.empty() ? share_loops(kernel) : share_stages(kernel);
  }

 private:
  std::function<bool(int)> aliases_of(const Kernel& kernel) const {
    return [&, result = kernel.store().buffer](int id) {
      return id == result ? may_reread(kernel, program_) : owners_[id] == owners_[result];
    };
  }

  void share_loops(Kernel& kernel) const {
    if (!is_large(kernel, grain_)) return;
    const size_t depth = depth_for(kernel, independent_loops(kernel, aliases_of(kernel)), threads_);
    if (tiles_of(kernel, depth).hi < 2) return;
    const double points = max_points({kernel.axes.begin(), kernel.axes.begin() + std::ptrdiff_t(depth)});
    const auto grain = static_cast<int64_t>(std::ceil(points * grain_ / cycles_of(kernel)));
    kernel.sharing = std::make_shared<Sharing>(Sharing{threads_, depth, grain});
  }

  // Whole blocks are best, as they stay in one core's cache. Those that are left over are shared stage by stage.
  void share_stages(Kernel& kernel) {
    Sharing sharing{threads_};
    program_.buffers[kernel.scratch()].rewritten = true;
    for (Kernel& stage : kernel.stages) share_loops(stage);
    if (max_points(kernel.blocks) >= threads_ && has_independent_blocks(kernel, aliases_of(kernel))) {
      Type& scratch = program_.buffers[kernel.scratch()].type;
      sharing.depth = kernel.blocks.size();
      sharing.scratch = max_elements(scratch.shape);
      scratch.shape = {sharing.scratch * threads_};
    }
    if (sharing.depth > 0 || llvm::any_of(kernel.stages, [](const Kernel& stage) { return stage.sharing != nullptr; }))
      kernel.sharing = std::make_shared<Sharing>(sharing);
  }

  Program& program_;
  const std::vector<int> owners_;
  const int threads_;
  const double grain_;
};

}  // namespace

void share_kernels(Program& program, int threads, double grain_cycles) {
  Dealer dealer(program, threads, grain_cycles);
  for (Step& step : program.steps) {
    if (step.kind == Step::Kind::Call) dealer.share(step.kernel);
  }
}

void share_work(Program& program, const PipelineOptions& options) {
  if (options.target.threads > 1) share_kernels(program, options.target.threads, kGrainCycles);
}

bool overwriting_costs_threads(const Kernel& kernel, int operand, const PipelineOptions& options) {
  if (options.target.threads == 1 || options.max_ram || !kernel.stages.empty() || !is_large(kernel, kGrainCycles))
    return false;
  return independent_loops(kernel, [&](int id) { return id == operand; }) <
         independent_loops(kernel, [](int) { return false; });
}

}  // namespace ingot
