#include <algorithm>

#include "passes/layers.h"
#include "passes/loops.h"
#include "passes/passes.h"
#include "passes/tiling.h"
#include "passes/widening.h"

namespace ingot {
namespace {

using Kind = Term::Kind;

// Operands up to this size stay in the second-level cache while they are read again and again.
constexpr double kCachedBytes = 256 << 10;

// The shifts, if the kernel does nothing but roll one whole buffer into another.
Shape roll_shifts(const Kernel& kernel, const Program& program) {
  const Term* load = kernel.copied();
  if (!load || !load->access.guard.empty() || load->buffer == kernel.store().buffer) return {};
  Shape extents, variables;
  Bindings origin;
  for (const Axis& axis : kernel.axes) {
    extents.push_back(axis.extent);
    variables.push_back(axis.variable());
    origin[axis.name] = 0;
  }
  const auto is_whole = [&](const Term& term) {
    return element_count(program.buffers[term.buffer].type.shape) == element_count(extents);
  };
  if (!is_static(extents) || !is_whole(*load) || !is_whole(kernel.store())) return {};
  Shape shifts = unflatten(load->access.index[0].substitute(origin), extents), read;
  for (size_t k = 0; k < shifts.size(); ++k) {
    read.push_back(mod(variables[k] + shifts[k], extents[k]));
    shifts[k] = mod(-shifts[k], extents[k]);
  }
  const bool rolls =
      flatten(variables, extents) == kernel.store().access.index[0] && flatten(read, extents) == load->access.index[0];
  return rolls && shifts != Shape(shifts.size()) ? shifts : Shape{};
}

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
  if (kernel.kind == KernelKind::Sort) return;
  kernel = normalize_loops(std::move(kernel), program);
  kernel.schedule.roll_shifts = roll_shifts(kernel, program);
  if (!kernel.schedule.roll_shifts.empty()) {
    kernel.kind = KernelKind::Roll;
    return;
  }
  if (kernel.kind == KernelKind::Roll) kernel.kind = KernelKind::Copy;
  for (Term& term : kernel.terms) {
    if (term.kind == Kind::Reduce) skip_padding(kernel, term, program);
  }
  choose_tiling(kernel, program, options);
  block_for_cache(kernel);
}

void schedule_kernels(Program& program, const PipelineOptions& options) {
  for (Step& step : program.steps) {
    const auto layer = step.kind == Step::Kind::Call ? find_layer(step.kernel, program, options) : std::nullopt;
    if (layer) adopt_layer(step.kernel, *layer, program);
  }
  for (Kernel* kernel : program.all_kernels()) {
    if (!kernel->layer) schedule_kernel(*kernel, program, options);
  }
}

}  // namespace ingot
