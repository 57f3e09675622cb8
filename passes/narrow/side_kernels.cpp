#include "passes/narrow/side_kernels.h"

#include "ir/idiom.h"

namespace ingot {

using Kind = Term::Kind;

void edit_calls(Program& program, const KernelEdit& edit) {
  std::vector<Step> steps;
  for (Step& step : program.steps) {
    for (Kernel& added : step.kind == Step::Kind::Call ? edit(step.kernel) : std::vector<Kernel>{}) {
      added.sources = step.kernel.sources;
      steps.push_back({.kernel = std::move(added)});
    }
    steps.push_back(std::move(step));
  }
  program.steps = std::move(steps);
}

Term store_in_buffer(Kernel& kernel, int value, Program& program) {
  const DType dtype = kernel.terms[value].dtype;
  const int buffer = program.add_buffer({Storage::Arena, {dtype, extents_of(kernel.axes)}});
  const Access place{variables_of(kernel.axes)};
  kernel.compact(
      kernel.add({.kind = Kind::Store, .dtype = dtype, .operands = {value}, .buffer = buffer, .access = place}));
  kernel.axes = without_ones(kernel.axes);
  return {.kind = Kind::Load, .dtype = dtype, .buffer = buffer, .access = place, .literal = Tensor(dtype, {})};
}

Term as_word(Term load) {
  load.idiom = load.dtype == DType::BF16 ? Idiom::Pair : Idiom::Word;
  load.dtype = DType::I32;
  load.literal = Tensor(DType::I32, {});
  return load;
}

int add_sum(Kernel& kernel, int term, const std::vector<Axis>& axes) {
  const Term sum{
      .kind = Kind::Reduce, .dtype = kernel.terms[term].dtype, .operands = {term}, .axes = without_ones(axes)};
  return sum.axes.empty() ? term : kernel.add(sum);
}

}  // namespace ingot
