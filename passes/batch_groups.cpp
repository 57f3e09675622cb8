#include "passes/batch_groups.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <bit>

#include "passes/recipes.h"

namespace ingot {
namespace {

constexpr uint64_t kLargestGroup = 8;
constexpr double kWorthwhile = 0.8;  // Each kernel may have weights of its own.

// The kernel over some of its items: these axes take the place of the first.
Kernel over_items(Kernel kernel, const std::vector<Axis>& axes, const IndexExpr& first) {
  kernel.substitute({{kernel.axes[0].name, first + flatten(variables_of(axes), extents_of(axes))}});
  kernel.axes.insert(kernel.axes.erase(kernel.axes.begin()), axes.begin(), axes.end());
  kernel.axes = without_ones(kernel.axes);
  return kernel;
}

// Gives the kernel for the items that are left, if it is split.
std::optional<Kernel> split(Kernel& kernel, Program& program, const PipelineOptions& options) {
  const std::optional<Convolution> convolution = kernel.footprint ? std::nullopt : find_convolution(kernel, program);
  const std::optional<Axis> batch = convolution ? run_time_batch(*convolution) : std::nullopt;
  if (!batch || *batch != kernel.axes[0] || batch->max_extent() < 2) return {};
  const auto size = static_cast<int64_t>(std::bit_floor(std::min<uint64_t>(batch->max_extent(), kLargestGroup)));
  const Axis group{kernel.fresh_name('i'), size};
  const double alone = best_cycles(over_items(kernel, {}, 0), program, options);
  if (best_cycles(over_items(kernel, {group}, 0), program, options) > kWorthwhile * alone * static_cast<double>(size))
    return {};
  const IndexExpr groups = floor_div(batch->extent, size);
  Kernel rest = over_items(kernel, {{batch->name, mod(batch->extent, size)}}, groups * size);
  kernel = over_items(kernel, {{batch->name, groups}, group}, 0);
  return rest;
}

}  // namespace

std::optional<Axis> run_time_batch(const Convolution& convolution) {
  const Axis& first = convolution.kernel.axes[0];
  return !first.extent.is_constant() && llvm::is_contained(convolution.batches, first) ? std::optional(first)
                                                                                       : std::nullopt;
}

void group_batches(Program& program, const PipelineOptions& options) {
  if (!suits_stages(options)) return;
  std::vector<Step> steps;
  for (Step& step : program.steps) {
    std::optional<Kernel> rest = step.kind == Step::Kind::Call ? split(step.kernel, program, options) : std::nullopt;
    steps.push_back(std::move(step));
    if (rest) steps.push_back({.kernel = std::move(*rest)});
  }
  program.steps = std::move(steps);
}

}  // namespace ingot
