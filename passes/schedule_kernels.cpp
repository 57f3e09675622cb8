#include <algorithm>

#include "passes/gpu/passes.h"
#include "passes/layers.h"
#include "passes/loops.h"
#include "passes/passes.h"
#include "passes/tiling.h"
#include "passes/widening.h"
#include "passes/words.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

// Operands up to this size stay in the second-level cache while they are read again and again.
constexpr double kCachedBytes = 256 << 10;

// Padding need not be read where it cannot change the result. Zero times an infinity would.
void skip_padding(Kernel& kernel, Term& reduction, const Program& program) {
  const Term& body = kernel.terms[reduction.operands[0]];
  if (const Term* padded = padded_load(kernel, reduction.operands[0], identity_of(reduction.op, reduction.dtype)))
    reduction.access.guard = padded->access.guard;
  if (reduction.op != ScalarOp::Add || body.kind != Kind::Map || body.op != ScalarOp::Mul) return;
  for (const int side : {0, 1}) {
    const Term* padded = padded_load(kernel, body.operands[side], Tensor(body.dtype, {}));
    const Term& other = kernel.terms[body.operands[1 - side]];
    if (!padded || !other.literal.all_finite()) continue;
    const Buffer* buffer = other.kind == Kind::Load ? &program.buffers[other.buffer] : nullptr;
    if (other.kind == Kind::Literal || !is_float(other.dtype) ||
        (buffer && buffer->storage == Storage::Weight && buffer->data.all_finite())) {
      reduction.access.guard = padded->access.guard;
    }
  }
}

// An operand that all rows share is swept once per tile of rows. If it is too large to stay in cache, each block of
// it serves all the rows before the next is touched.
void block_for_cache(Kernel& kernel) {
  const Schedule& schedule = kernel.schedule;
  const int anchor = kernel.anchor();
  if (anchor < 0 || schedule.vector_axis.empty() || schedule.row_axis.empty()) return;
  const auto vector = std::ranges::find(kernel.axes, schedule.vector_axis, &Axis::name);
  const double bytes =
      max_points(kernel.terms[anchor].axes) * static_cast<double>(vector->max_extent()) * sizeof(float);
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
