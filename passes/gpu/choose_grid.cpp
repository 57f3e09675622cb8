// Neighbouring threads should touch neighbouring addresses, and there should be enough of them to hide the latency of
// memory. A small kernel aims to fill only a few blocks, as it will run in a chain with others.
#include <llvm/ADT/STLExtras.h>

#include <bit>

#include "passes/gpu/contractions.h"
#include "passes/gpu/passes.h"
#include "passes/loops.h"
#include "passes/tiling.h"

namespace ingot {
namespace {

using Kind = Term::Kind;
using Axes = std::vector<Axis>;

// In products of a contraction, whose loads are wide or shared. Any other load or store counts as several.
constexpr double kOneBlockWork = 1 << 13, kSmallWork = 1 << 19, kWorkOfAStore = 16, kWorkOfALoneLoad = 4;
// A multiprocessor hides latency with this many blocks.
constexpr int kResidentBlocks = 4;
// Fewer neighbouring floats than this waste part of each sector that they are read in.
constexpr int kSector = 8;
constexpr size_t kMaxTiles = 4;

int power_of_two_below(double x) { return static_cast<int>(std::bit_floor(uint32_t(std::clamp(x, 1.0, 1e9)))); }

int processors_for(const Kernel& kernel) {
  double work = kWorkOfAStore * max_points(kernel.axes);
  const std::vector<Names> needs = kernel.dependencies();
  for (size_t k = 0; k < kernel.terms.size(); ++k) {
    if (kernel.terms[k].kind != Kind::Reduce) continue;
    double loads = max_points(kernel.terms[k].axes);
    for (const std::string& name : needs[k]) {
      const auto axis = std::ranges::find(kernel.axes, name, &Axis::name);
      if (axis != kernel.axes.end()) loads *= static_cast<double>(axis->max_extent());
    }
    work += kernel.contracts() ? loads : kWorkOfALoneLoad * loads;
  }
  return work <= kOneBlockWork ? 1 : work <= kSmallWork ? kClusterBlocks : kProcessors;
}

int64_t distance(const Term& term, const Axis& axis) { return distance_along(term.access.index[0], axis); }

class Chooser {
 public:
  Chooser(const Kernel& kernel, const Program& program, int processors)
      : kernel_(kernel),
        program_(program),
        threads_(processors * kBlockThreads * (processors == kProcessors ? kResidentBlocks : 1)) {
    grid_.small = processors < kProcessors;
  }

  Grid run() {
    const std::vector<int> reductions = outer_reductions(kernel_);
    if (kernel_.kind == KernelKind::Scatter) {
      choose_scatter();
    } else if (kernel_.kind == KernelKind::Cumulate && own_load(kernel_) >= 0) {
      choose_scan();
    } else if (!reductions.empty()) {
      choose_rows(reductions);
    } else if (grid_.small || !choose_transpose()) {
      choose_elements();
    }
    return grid_;
  }

 private:
  int widest_along(const Axes& axes) const {
    int64_t bytes = 1;
    for (const Term& term : kernel_.terms) {
      if (term.touches_memory() && !axes.empty() && term.access.uses(axes.back().name))
        bytes = std::max(bytes, size_of(term.dtype));
    }
    return width_along(axes, bytes);
  }

  void choose_elements() {
    const double points = max_points(kernel_.axes);
    // While threads are left over, each does better to take one element.
    if (points > threads_ / kResidentBlocks) grid_.width = widest_along(kernel_.axes);
    if (!grid_.small && points > 2 * threads_ * grid_.width) grid_.repeats = grid_.width == 1 ? 4 : 2;
    grid_.blocks = ceil_div(point_count(kernel_.axes), kBlockThreads * grid_.width * grid_.repeats);
  }

  bool choose_transpose() {
    if (kernel_.axes.size() < 2 || kernel_.axes.back().max_extent() < kSector) return false;
    const Axis& last = kernel_.axes.back();
    for (const Axis& other : llvm::drop_end(kernel_.axes)) {
      for (int k = 0; k < std::ssize(kernel_.terms) && other.max_extent() >= kSector; ++k) {
        const Term& load = kernel_.terms[k];
        if (load.kind != Kind::Load || !load.operands.empty() || packable_axes(kernel_, load, program_) ||
            distance(load, other) != 1 || distance(load, last) < kSector || grid_.tiled.size() == kMaxTiles)
          continue;
        grid_.tiled.push_back(k);
        grid_.shared_bytes += size_of(load.dtype) * kTileSide * (kTileSide + 1);
      }
      if (grid_.tiled.empty()) continue;
      grid_.form = Grid::Form::Transpose;
      grid_.inner = {other.name};
      Axes tiles = kernel_.axes;
      for (Axis& axis : tiles) {
        if (axis == other || axis == last) axis.extent = ceil_div(axis.extent, kTileSide);
      }
      grid_.blocks = point_count(tiles);
      return true;
    }
    return false;
  }

  // The load that moves the most, of those whose order in memory is settled.
  const Term* heaviest_load(int reduction) const {
    const std::vector<bool> needed = kernel_.needed_by(reduction);
    const Term* heaviest = nullptr;
    for (int k = 0; k < reduction; ++k) {
      const Term& load = kernel_.terms[k];
      if (!needed[k] || load.kind != Kind::Load || packable_axes(kernel_, load, program_)) continue;
      if (heaviest == nullptr || program_.buffers[load.buffer].bytes() > program_.buffers[heaviest->buffer].bytes())
        heaviest = &load;
    }
    return heaviest;
  }

  void choose_group(int reduction, const Axes& rows) {
    const Axes& reduced = kernel_.terms[reduction].axes;
    const Term* load = heaviest_load(reduction);
    const int64_t step = load != nullptr && !rows.empty() ? distance(*load, rows.back()) : 0;
    const int64_t own_step = load != nullptr && !reduced.empty() ? distance(*load, reduced.back()) : 1;
    grid_.across = step > 0 && step < own_step;
    if (!grid_.across) grid_.width = widest_along(reduced);
    const double length = max_points(reduced) / grid_.width;
    int group = power_of_two_below(threads_ / max_points(rows));
    if (grid_.across) {
      group = std::min({group, kBlockThreads / kSector, power_of_two_below(length / 4)});
    } else {
      if (step >= kSector && !grid_.small) group = std::max(group, kWarpThreads);
      // Beyond a warp, the threads meet in shared memory, which a few loads are not worth.
      group = std::min({group, power_of_two_below(length), kBlockThreads});
      if (length < 2 * group) group = std::min(group, kWarpThreads);
    }
    grid_.group = group;
  }

  void choose_rows(const std::vector<int>& reductions) {
    const std::vector<Names> needs = kernel_.dependencies();
    for (const Axis& axis : kernel_.axes) {
      if (llvm::none_of(reductions, [&](int k) { return needs[k].contains(axis.name); })) grid_.inner.insert(axis.name);
    }
    const Axes rows = grid_.outer_axes(kernel_);
    const auto length = [&](int k) { return max_points(kernel_.terms[k].axes); };
    const int longest = std::ranges::max(reductions, {}, length);
    choose_group(longest, rows);
    const double inner = max_points(grid_.inner_axes(kernel_));
    if (inner >= 8 * length(longest)) spread_inner(rows, inner, length(longest));
    if (grid_.group == 1 && grid_.inner.empty()) {
      grid_ = {.blocks = blocks_for(point_count(rows)), .small = grid_.small};
      return;
    }
    grid_.form = Grid::Form::Rows;
    grid_.blocks = ceil_div(point_count(rows) * grid_.pieces, kBlockThreads / grid_.group);
    if (grid_.group > (grid_.across ? 1 : kWarpThreads)) grid_.shared_bytes = kBlockThreads * sizeof(double);
  }

  // Most of the work follows the reductions, so it is what the groups are fitted to.
  void spread_inner(const Axes& rows, double inner, double length) {
    if (grid_.inner.contains(kernel_.axes.back().name)) {
      grid_.across = false;
      grid_.group = std::min(power_of_two_below(inner / 4), kBlockThreads);
    }
    grid_.pieces = power_of_two_below(
        std::min(threads_ / max_points(rows) / grid_.group, inner / std::max(4 * length, 4.0 * grid_.group)));
  }

  void choose_scan() {
    grid_.form = Grid::Form::Scan;
    const Term& earlier = kernel_.terms[own_load(kernel_)];
    for (const Axis& axis : kernel_.axes) {
      if (earlier.access.guard_uses(axis.name)) grid_.inner.insert(axis.name);
    }
    const Axes lines = grid_.outer_axes(kernel_);
    const double length = max_points(grid_.inner_axes(kernel_));
    const bool contiguous = !kernel_.axes.empty() && grid_.inner.contains(kernel_.axes.back().name);
    if (length >= 2 * kWarpThreads && (contiguous || max_points(lines) < 2 * kProcessors)) {
      grid_.group = kBlockThreads;
      grid_.width = std::min(power_of_two_below(length / kBlockThreads), 8);
      grid_.shared_bytes = kBlockThreads / kWarpThreads * sizeof(double);
    }
    grid_.blocks = ceil_div(point_count(lines), kBlockThreads / grid_.group);
  }

  // Its indices are not yet addresses. Updates cannot meet if they differ along an axis that is an index by itself.
  void choose_scatter() {
    grid_.form = Grid::Form::Scatter;
    for (const Axis& axis : kernel_.axes) {
      const auto follows = [&](const IndexExpr& position) { return (position - axis.variable()).axes().empty(); };
      if (llvm::none_of(kernel_.store().access.index, follows)) grid_.inner.insert(axis.name);
    }
    // Every owner reads all the subscripts. A warp reads them 32 at a time, but makes only one update at a time.
    const Axes lines = grid_.outer_axes(kernel_);
    const double updates = max_points(grid_.inner_axes(kernel_));
    const double spare = threads_ / kResidentBlocks / max_points(lines);
    grid_.across = max_points(lines) >= kWarpThreads || updates < 2 * kWarpThreads;
    if (!grid_.across) {
      grid_.group = power_of_two_below(std::min(spare, updates) / kWarpThreads / 2);
    } else {
      grid_.group = power_of_two_below(std::min({spare, updates / 4, 64.0}));
    }
    grid_.blocks = blocks_for(point_count(lines) * grid_.group * (grid_.across ? 1 : kWarpThreads));
  }

  const Kernel& kernel_;
  const Program& program_;
  const double threads_;
  Grid grid_;
};

}  // namespace

int width_along(const Axes& axes, int64_t element_bytes) {
  int width = axes.empty() ? 1 : static_cast<int>(kWideBytes / element_bytes);
  while (width > 1 && mod(axes.back().extent, width) != 0) width /= 2;
  return width;
}

IndexExpr blocks_for(const IndexExpr& threads) { return ceil_div(threads, kBlockThreads); }

Grid choose_grid(Kernel& kernel, const Program& program, const PipelineOptions& options) {
  const int processors = processors_for(kernel);
  if (std::optional<Contraction> plan = plan_contraction(kernel, program, options, processors)) {
    return {.form = Grid::Form::Contraction,
            .blocks = plan->blocks(),
            .shared_bytes = plan->shared_bytes(),
            .small = processors < kProcessors,
            .contraction = std::make_shared<Contraction>(std::move(*plan))};
  }
  return Chooser(kernel, program, processors).run();
}

}  // namespace ingot
