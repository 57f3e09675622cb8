// A large factor that is not constant cannot be packed beforehand, and its rows lie so far apart that they compete for
// a few sets of the cache. So each panel of it is copied into the order in which tiles read it.
#include <algorithm>

#include "ir/attention.h"
#include "passes/copy_operands.h"
#include "passes/loops.h"
#include "passes/recipes.h"

namespace ingot {
namespace {

constexpr int64_t kLeastRows = 48, kLeastFloats = 300000;
// A smaller gain is not worth the scratch.
constexpr double kWorthwhile = 0.96;

void in_panels(Stager& stager, Kernel kernel, const Dot& dot, const Axis& columns, int64_t width) {
  const Names needs = kernel.dependencies()[dot.right];
  std::vector<Cut> cuts;
  for (const Axis& axis : kernel.axes) {
    if (axis != columns && needs.contains(axis.name)) cuts.push_back(stager.cut(axis, 1));
  }
  cuts.push_back(stager.cut(columns, width));
  narrow(kernel, cuts);
  std::vector<Axis> panel = kernel.terms[dot.sum].axes;
  panel.push_back(cuts.back().part());
  kernel.terms[dot.right] = stager.keep(kernel, dot.right, stager.allocate(panel)).load;
  stager.finish(std::move(kernel));
  stager.discount(kWorthwhile);
}

}  // namespace

std::vector<Recipe> panel_recipes(const Kernel& whole, const Program& program, const Target& target) {
  if (factors_of(whole, program).empty()) return {};
  Kernel kernel = whole;
  split_axes(kernel);
  const std::optional<Dot> product = dot_at(kernel, kernel.anchor());
  if (!product) return {};
  const std::vector<Names> needs = kernel.dependencies();
  std::vector<Recipe> recipes;
  for (const Dot& dot : {*product, product->swapped()}) {
    const std::vector<Axis> rows = axes_outside(kernel.axes, needs[dot.right]);
    for (const Axis& columns : axes_outside(kernel.axes, needs[dot.left])) {
      const int64_t width = std::min<int64_t>(panel_width(target), columns.max_extent());
      if (max_points(rows) >= kLeastRows && width >= target.lanes &&
          max_points(kernel.terms[dot.sum].axes) * max_points({columns}) >= kLeastFloats)
        recipes.emplace_back([=](Stager& stager) { in_panels(stager, kernel, dot, columns, width); });
    }
  }
  return recipes;
}

}  // namespace ingot
