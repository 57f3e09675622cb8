#include <algorithm>

#include "ir/idiom.h"
#include "passes/fit_rows.h"
#include "passes/gpu/passes.h"
#include "passes/layers.h"
#include "passes/loops.h"
#include "passes/narrow/words.h"
#include "passes/passes.h"
#include "passes/tiling.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

// Operands up to this size stay in the second-level cache while they are read again and again.
constexpr double kCachedBytes = 256 << 10;

// An operand that all rows share is swept once per tile of rows. If it is too large to stay in cache, each block of
// it serves all the rows before the next is touched.
void block_for_cache(Kernel& kernel) {
  const Schedule& schedule = kernel.schedule;
  const int anchor = kernel.anchor();
  if (anchor < 0 || schedule.vector_axis.empty() || schedule.row_axis.empty()) return;
  const auto vector = std::ranges::find(kernel.axes, schedule.vector_axis, &Axis::name);
  const int inner = block_sum(kernel);
  const double depth = max_points(kernel.terms[anchor].axes) * (inner < 0 ? 1 : max_points(kernel.terms[inner].axes));
  const double bytes = depth * static_cast<double>(vector->max_extent()) * sizeof(float);
  const std::vector<bool> reduced = kernel.needed_by(anchor);
  for (int k = 0; k < anchor; ++k) {
    const Access& access = kernel.terms[k].access;
    if (!reduced[k] || !access.uses(schedule.vector_axis) || access.uses(schedule.row_axis) || bytes <= kCachedBytes)
      continue;
    std::ranges::stable_partition(kernel.axes, [&](const Axis& axis) { return access.uses(axis.name); });
    return;
  }
}

}  // namespace

void schedule_kernel(Kernel& kernel, const Program& program, const PipelineOptions& options) {
  if (options.target.is_gpu()) return schedule_for_gpu(kernel, program, options);
  if (kernel.is_opaque()) return;
  kernel = normalize_loops(std::move(kernel), program);
  if (find_roll(kernel, program)) return;
  for (Term& term : kernel.terms) {
    if (term.kind == Kind::Reduce) skip_padding(kernel, term, program);
  }
  choose_tiling(kernel, program, options);
  fit_rows(kernel, options.target);
  block_for_cache(kernel);
}

void schedule_kernels(Program& program, const PipelineOptions& options) {
  if (options.target.is_gpu()) return schedule_for_gpu(program, options);
  for (Step& step : program.steps) {
    const auto layer = step.kind == Step::Kind::Call ? find_layer(step.kernel, program, options) : std::nullopt;
    if (layer) adopt_layer(step.kernel, *layer, program);
  }
  for (Kernel* kernel : program.all_kernels()) {
    if (std::optional<Words> words = find_words(*kernel, program, options)) {
      *kernel = adopt_words(std::move(*words), program);
      block_for_cache(*kernel);
    } else if (!kernel->footprint) {
      schedule_kernel(*kernel, program, options);
    }
  }
}

}  // namespace ingot
