#include "ir/extern.h"
#include "passes/gpu/passes.h"
#include "passes/loops.h"

namespace ingot {
namespace {

// A function that writes whole results has one thread to itself.
void schedule_extern(Kernel& kernel, const Program& program) {
  const Extern& callee = *kernel.terms[kernel.store().operands[0]].callee;
  if (callee.needs_host()) return;
  const IndexExpr elements = element_count(program.buffers[kernel.store().buffer].type.shape);
  kernel.grid = std::make_shared<Grid>(
      Grid{.blocks = callee.form == Extern::Form::Element ? ceil_div(elements, kBlockThreads) : 1});
}

}  // namespace

void schedule_for_gpu(Kernel& kernel, const Program& program, const PipelineOptions& options) {
  if (kernel.kind == KernelKind::Extern) return schedule_extern(kernel, program);
  if (kernel.grid || kernel.is_opaque()) return;
  if (kernel.kind == KernelKind::Scatter) {
    kernel.grid = std::make_shared<Grid>(choose_grid(kernel, program, options));
    return use_addresses(kernel, program);
  }
  if (options.optimize) skip_holes(kernel, program);
  kernel = normalize_loops(std::move(kernel), program);
  // Every thread works out a symbol for itself.
  if (program.buffers[kernel.store().buffer].storage == Storage::Local) return;
  find_roll(kernel, program);
  kernel.grid = std::make_shared<Grid>(choose_grid(kernel, program, options));
}

void schedule_for_gpu(Program& program, const PipelineOptions& options) {
  for (Step& step : std::exchange(program.steps, {})) {
    std::vector<Kernel> before;
    if (step.has_kernel() && step.kernel.kind == KernelKind::Sort) {
      before = stage_sort(step.kernel, program);
      step.kernel = std::move(before.back());
      before.pop_back();
    } else if (step.has_kernel()) {
      schedule_for_gpu(step.kernel, program, options);
      if (options.optimize) before = stage_reductions(step.kernel, program, options);
    }
    for (Kernel& kernel : before) program.steps.push_back({.kernel = std::move(kernel)});
    program.steps.push_back(std::move(step));
  }
  for (Kernel& kernel : program.reset) schedule_for_gpu(kernel, program, options);
}

}  // namespace ingot
