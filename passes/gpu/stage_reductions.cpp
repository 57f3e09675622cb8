// A group is at most one block, so a few long rows would leave most of the GPU idle. Their parts are then reduced by a
// kernel of their own, and what is left is to reduce the parts. Unlike atomics, that repeats bit for bit.
#include <algorithm>

#include "ir/contraction.h"
#include "passes/gpu/passes.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

// A thread with fewer loads than this is done about as soon as another launch would be.
constexpr double kLongWalk = 64, kShortWalk = 8;
// What it costs to add up the parts of a contraction.
constexpr double kLaunchCycles = 3000, kPartsPerCycle = 600;
constexpr double kShortestPart = 64;

// How many parts to cut a reduction into; 1 to leave it.
int64_t parts_for(const Kernel& kernel, const Term& reduction) {
  const Grid& grid = *kernel.grid;
  if (grid.form != Grid::Form::Rows) return 1;
  const double groups = max_points(grid.outer_axes(kernel)) * grid.group / kBlockThreads;
  const double walk = max_points(reduction.axes) / grid.group / grid.width;
  if (walk < kLongWalk || groups > kProcessors / 2.0) return 1;
  return static_cast<int64_t>(std::min(4 * kProcessors / std::max(groups, 1.0), walk / kShortWalk));
}

/// One of a reduction's axes, in parts of `size`.
struct Cut {
  size_t axis;
  int64_t size;
};

Cut cut_into(int64_t wanted, const std::vector<Axis>& axes) {
  const auto longest = std::ranges::max_element(axes, {}, &Axis::max_extent);
  // Whole warps of wide loads, where there is room for them.
  const int64_t unit = longest->max_extent() / wanted >= 128 ? 128 : 1;
  return {static_cast<size_t>(longest - axes.begin()),
          unit * ceil_div(longest->max_extent(), wanted * unit).constant()};
}

Kernel take_parts(Kernel& kernel, int term, Cut where, Program& program) {
  Kernel parts = kernel;
  Axis& cut = parts.terms[term].axes[where.axis];
  const int64_t size = where.size;
  const Axis part{kernel.fresh_name('i'), ceil_div(cut.max_extent(), size)};
  const IndexExpr first = part.variable() * size, position = first + counter(cut.name, size);
  cut.extent = clamp(cut.extent - first, 0, size);
  parts.substitute({{cut.name, position}});

  // The parts of a row lie where the threads that take them are neighbours.
  parts.axes = kernel.grid->outer_axes(kernel);
  parts.axes.insert(kernel.grid->across || kernel.grid->contraction ? parts.axes.begin() : parts.axes.end(), part);
  Type type{kernel.terms[term].dtype};
  IndexExpr address;
  for (const Axis& axis : parts.axes) {
    type.shape.emplace_back(axis.max_extent());
    address = address * axis.max_extent() + axis.variable();
  }
  const int buffer = program.add_buffer({.type = type});
  parts.compact(parts.add({Kind::Store, type.dtype, ScalarOp::Add, {term}, buffer, {{address}}}));

  const int store = static_cast<int>(kernel.terms.size()) - 1;
  const Axis again{kernel.fresh_name('r'), part.extent};
  const int load = kernel.add({.kind = Kind::Load,
                               .dtype = type.dtype,
                               .buffer = buffer,
                               .access = {{address.substitute({{part.name, again.variable()}})}},
                               .literal = Tensor(type.dtype, {})});
  kernel.terms[term].operands = {load};
  kernel.terms[term].axes = {again};
  kernel.compact(store);
  return parts;
}

// The parts of a contraction are one more batch of it, so they must be equal.
std::optional<Cut> best_cut(const Kernel& kernel, Program& program, const PipelineOptions& options) {
  const std::vector<Axis>& depth = kernel.terms[kernel.anchor()].axes;
  double least = kernel.grid->contraction->cycles;
  std::optional<Cut> best;
  for (const int64_t count : {2, 3, 4, 6, 8, 12, 16, 32, 64, 128}) {
    if (max_points(depth) < kShortestPart * static_cast<double>(count)) break;
    const double joining = kLaunchCycles + static_cast<double>(count) * max_points(kernel.axes) / kPartsPerCycle;
    for (size_t axis = 0; axis < depth.size() && joining < least; ++axis) {
      if (!depth[axis].extent.is_constant() || depth[axis].max_extent() % count != 0) continue;
      const Cut cut{axis, depth[axis].max_extent() / count};
      Kernel rest = kernel;
      Kernel parts = take_parts(rest, kernel.anchor(), cut, program);
      const Grid grid = choose_grid(parts, program, options);
      program.buffers.pop_back();
      if (!grid.contraction || grid.contraction->cycles + joining >= least) continue;
      least = grid.contraction->cycles + joining;
      best = cut;
    }
  }
  return best;
}

}  // namespace

std::vector<Kernel> stage_reductions(Kernel& kernel, Program& program, const PipelineOptions& options) {
  std::vector<Kernel> stages;
  if (!kernel.grid) return stages;
  if (kernel.grid->contraction && !attention_in(kernel)) {
    if (const std::optional<Cut> cut = best_cut(kernel, program, options))
      stages.push_back(take_parts(kernel, kernel.anchor(), *cut, program));
  }
  // The grid stays while its reductions are taken one by one, and their positions among the others stay too.
  const size_t count = outer_reductions(kernel).size();
  for (size_t k = 0; k < count && k < outer_reductions(kernel).size(); ++k) {
    const int term = outer_reductions(kernel)[k];
    const int64_t parts = parts_for(kernel, kernel.terms[term]);
    if (parts < 2) continue;
    stages.push_back(take_parts(kernel, term, cut_into(parts, kernel.terms[term].axes), program));
    stages.back().kind = KernelKind::Reduce;
  }
  if (stages.empty()) return stages;
  for (Kernel& stage : stages) stage.grid = std::make_shared<Grid>(choose_grid(stage, program, options));
  kernel.kind = KernelKind::Reduce;
  kernel.grid = std::make_shared<Grid>(choose_grid(kernel, program, options));
  return stages;
}

}  // namespace ingot
