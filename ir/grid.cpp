#include "ir/grid.h"

#include <llvm/ADT/STLExtras.h>

#include <array>
#include <numeric>

#include "ir/contraction.h"

namespace ingot {

std::vector<Axis> Grid::inner_axes(const Kernel& kernel) const {
  std::vector<Axis> axes = kernel.axes;
  std::erase_if(axes, [&](const Axis& axis) { return !inner.contains(axis.name); });
  return axes;
}

std::vector<Axis> Grid::outer_axes(const Kernel& kernel) const { return axes_outside(kernel.axes, inner); }

IndexExpr point_count(const std::vector<Axis>& axes) {
  IndexExpr points = 1;
  for (const Axis& axis : axes) points = points * max(axis.extent, 0);
  return points;
}

std::vector<int> outer_reductions(const Kernel& kernel) {
  const std::vector<Names> needs = kernel.dependencies();
  const auto is_own = [&](const std::string& name) { return std::ranges::count(kernel.axes, name, &Axis::name) > 0; };
  std::vector<int> found;
  for (int k = 0; k < std::ssize(kernel.terms); ++k) {
    if (kernel.terms[k].kind == Term::Kind::Reduce && llvm::all_of(needs[k], is_own)) found.push_back(k);
  }
  return found;
}

int own_load(const Kernel& kernel) {
  const Term& combined = kernel.terms[kernel.store().operands[0]];
  if (combined.kind != Term::Kind::Map) return -1;
  const Term& first = kernel.terms[combined.operands[0]];
  return first.kind == Term::Kind::Load && first.buffer == kernel.store().buffer ? combined.operands[0] : -1;
}

std::optional<Access> as_run(const Access& access, int width, const std::string& lane) {
  Access first{{access.index[0].substitute({{lane, 0}})}};
  if (access.index[0] != first.index[0] + counter(lane, width) || mod(first.index[0], width) != 0) return {};
  for (const IndexExpr& condition : access.guard) {
    first.guard.push_back(condition.uses(lane) ? floor_div(condition, width) : condition);
    if (first.guard.back().uses(lane)) return {};
  }
  return first;
}

bool moves_in_runs(const Term& term, const Axis& axis, int width) {
  const IndexExpr within = counter(axis.name, ceil_div(axis.extent, width)) * width + counter("n", width);
  return as_run(term.access.substitute({{axis.name, within}}), width).has_value();
}

// Once a cycle is back in its place along the outer axes, it has moved by a multiple of the next one's shift.
Cycles cycles_of(const Kernel& roll) {
  Cycles cycles;
  for (const auto& [axis, shift] : llvm::zip(roll.axes, roll.schedule.roll_shifts)) {
    const int64_t extent = axis.extent.constant();
    const int64_t reached = std::gcd(shift.constant(), extent);
    const int64_t starts = reached * std::gcd(cycles.length, extent / reached);
    cycles.starts.push_back({axis.name, starts});
    cycles.length *= extent / starts;
  }
  return cycles;
}

std::string print_grid(const Grid& grid) {
  constexpr std::array kForms = {"elements", "rows",   "transpose", "scan",       "scatter",
                                 "merge",    "cycles", "mirror",    "contraction"};
  std::string text = cat(" grid ", kForms[static_cast<size_t>(grid.form)], " blocks ", grid.blocks);
  const auto add = [&](const char* name, int64_t count) { text += count > 1 ? cat(" ", name, " ", count) : ""; };
  add("width", grid.width);
  add("repeats", grid.repeats);
  add(grid.across ? "across" : "group", grid.group);
  add("pieces", grid.pieces);
  add("run", grid.run);
  if (grid.follows > 0) text += cat(" follows ", grid.follows);
  return grid.contraction ? cat(text, " ", print_plan(*grid.contraction)) : text;
}

}  // namespace ingot
