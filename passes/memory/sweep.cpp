#include "passes/memory/sweep.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cmath>

#include "passes/loops.h"
#include "passes/term_edits.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

// A clamp, reflection or quotient is followed row by row.
constexpr int64_t kMaxFollowedRows = 1 << 16;

std::optional<RowReach> reach_of(const IndexExpr& index, const Axis& axis) {
  const auto read_by = [&](int64_t row) { return index.range({{axis.name, {row, row}}}); };
  const Interval first = read_by(0);
  if (const std::optional<int64_t> stride = index.stride(axis.name))
    return stride > 0 ? std::optional(RowReach{*stride, 1, first.lo, first.hi}) : std::nullopt;
  const int64_t rows = axis.extent.constant();
  const double slope = static_cast<double>(read_by(rows - 1).hi - first.hi + 1) / static_cast<double>(rows);
  if (slope <= 0 || rows > kMaxFollowedRows) return {};
  const bool repeats = slope < 0.7;
  const RowReach line{repeats ? 1 : std::lround(slope), repeats ? std::lround(1 / slope) : 1};
  RowReach reach{line.stride, line.repeats, first.lo, first.hi};
  for (int64_t row = 1; row < rows; ++row) {
    const Interval read = read_by(row);
    reach.lo = std::min(reach.lo, read.lo - line.lowest(row));
    reach.hi = std::max(reach.hi, read.hi - line.lowest(row));
  }
  return reach;
}

// The one axis of a buffer whose index moves with the kernel's axis, or -1.
int follower(const Term& term, const Axis& axis) {
  const auto follows = [&](const IndexExpr& index) { return index.uses(axis.name); };
  const Shape& index = term.access.index;
  return std::ranges::count_if(index, follows) == 1
             ? static_cast<int>(std::ranges::find_if(index, follows) - index.begin())
             : -1;
}

Sweep sweep_along(const Kernel& kernel, const Axis& axis, int stored_axis, const Program& program) {
  Sweep sweep{axis.name, axis.extent.constant(), stored_axis};
  for (const Term& load : kernel.terms) {
    if (load.kind != Kind::Load || loads_weights(load, program)) continue;
    const int along = follower(load, axis);
    const std::optional<RowReach> reach = along < 0 ? std::nullopt : reach_of(load.access.index[along], axis);
    sweep.reads.push_back({load.buffer, reach ? along : -1, reach.value_or(RowReach{})});
  }
  return sweep;
}

// No reduction may be done again for each band. Nor are channels taken in bands, which would leave weights unpacked.
bool can_be_rows(const Kernel& kernel, const Axis& axis, const Program& program) {
  const std::vector<Names> needs = kernel.dependencies();
  for (size_t k = 0; k < needs.size(); ++k) {
    const Term& term = kernel.terms[k];
    const bool moves = needs[k].contains(axis.name);
    if (term.kind == Kind::Reduce ? !moves : moves && kernel.contracts() && loads_weights(term, program)) return false;
  }
  const int along = follower(kernel.store(), axis);
  return along >= 0 && kernel.store().access.index[along] == axis.variable() &&
         program.buffers[kernel.store().buffer].type.shape[along] == axis.extent;
}

}  // namespace

int64_t RowReach::lowest(int64_t row) const { return llvm::divideFloorSigned(row * stride, repeats) + lo; }

int64_t RowReach::rows_from(int64_t rows) const { return llvm::divideCeilSigned((rows - hi) * repeats, stride); }

std::vector<Sweep> sweeps_of(const Kernel& kernel, const Program& program) {
  const Buffer& result = program.buffers[kernel.store().buffer];
  if (kernel.is_ordered() || kernel.is_opaque() || !kernel.symbols().empty() || result.rewritten ||
      result.storage == Storage::State || !is_static(result.type.shape))
    return {};
  std::vector<Sweep> sweeps;
  for (const Axis& axis : kernel.axes) {
    if (can_be_rows(kernel, axis, program))
      sweeps.push_back(sweep_along(kernel, axis, follower(kernel.store(), axis), program));
  }
  if (std::ranges::count(kernel.terms, Kind::Reduce, &Term::kind) != 1) return sweeps;
  // A product after a flatten finds its rows only once its axis is split.
  Kernel split = kernel;
  split_axes(split);
  const int anchor = split.anchor();
  if (anchor < 0) return sweeps;
  for (const Axis& axis : split.terms[anchor].axes) sweeps.push_back(sweep_along(split, axis, -1, program));
  return sweeps;
}

}  // namespace ingot
