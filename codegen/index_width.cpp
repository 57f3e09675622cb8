#include "codegen/index_width.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

#include "ir/grid.h"

namespace ingot {
namespace {

// Half of what fits, since tiles and vectors reach a little past the ends of their axes.
constexpr double kLargestNarrow = 1 << 30;

double reach(Interval range) {
  return std::max(std::abs(static_cast<double>(range.lo)), std::abs(static_cast<double>(range.hi)));
}

// The summands may be large though their sum is not.
bool is_wide_sum(const IndexExpr& sum) {
  double total = std::abs(static_cast<double>(sum.offset()));
  for (const auto& [factor, atom] : sum.summands())
    total += std::abs(static_cast<double>(factor)) * std::max(reach(atom->range), 1.0);
  return total > kLargestNarrow;
}

bool is_wide(const IndexExpr& expr) {
  bool wide = is_wide_sum(expr);
  expr.for_each_atom([&](const Atom& atom) { wide = wide || is_wide_sum(atom.left) || is_wide_sum(atom.right); });
  return wide;
}

bool has_wide_index(const Kernel& kernel) {
  const auto is_long = [](const Axis& axis) { return is_wide(axis.extent); };
  const auto has_wide = [&](const Term& term) {
    return llvm::any_of(term.access.index, is_wide) || llvm::any_of(term.access.guard, is_wide) ||
           llvm::any_of(term.axes, is_long);
  };
  // A GPU's threads count through all of a loop nest's points with one number.
  const auto has_many = [](const Term& term) { return max_points(term.axes) > kLargestNarrow; };
  if (kernel.grid && (max_points(kernel.axes) > kLargestNarrow || llvm::any_of(kernel.terms, has_many) ||
                      reach(kernel.grid->blocks.range()) * kBlockThreads > 2 * kLargestNarrow))
    return true;
  return llvm::any_of(kernel.axes, is_long) || llvm::any_of(kernel.terms, has_wide) ||
         llvm::any_of(kernel.schedule.roll_shifts, is_wide);
}

}  // namespace

bool needs_wide_indices(const Program& program) {
  const auto has_wide = [](const Step& step) {
    return has_wide_index(step.kernel) || is_wide(step.trips) || reach(step.range) > kLargestNarrow;
  };
  const auto has_wide_shape = [&](int id) { return llvm::any_of(program.buffers[id].type.shape, is_wide); };
  return llvm::any_of(program.steps, has_wide) || llvm::any_of(program.outputs, has_wide_shape) ||
         llvm::any_of(program.sizes, [](const Size& size) { return reach(size.range) > kLargestNarrow; });
}

}  // namespace ingot
