#include "codegen/cpu/routines.h"

namespace ingot {
namespace {

std::string sort_call(const Kernel& kernel, const Shape& shape) {
  const Term& order = kernel.terms[1];
  return cat("sort<", order.op == ScalarOp::Max ? "true" : "false", ">(y, x0, ",
             c_index(element_count({shape.begin(), shape.end() - 1})), ", ", c_index(order.axes[0].extent), ", ",
             c_index(shape.back()), ");");
}

// The last axis that moves takes in those inside it, and is counted in bytes.
std::string roll_call(const Kernel& kernel) {
  Shape extents = extents_of(kernel.axes), shifts = kernel.schedule.roll_shifts;
  IndexExpr unit = size_of(kernel.store().dtype);
  for (; shifts.back() == 0; shifts.pop_back(), extents.pop_back()) unit = unit * extents.back();
  extents.back() = extents.back() * unit;
  shifts.back() = shifts.back() * unit;
  return cat(kernel.in_place ? "roll_in_place<" : "roll<", join(extents), kernel.in_place ? ">(y, {" : ">(y, x0, {",
             join(shifts, ", ", c_index), "});");
}

}  // namespace

bool is_routine(const Kernel& kernel) { return kernel.kind == KernelKind::Sort || kernel.kind == KernelKind::Roll; }

std::vector<int> call_routine(const Kernel& kernel, const Program& program, Code& code) {
  const int result = kernel.store().buffer;
  code.line(kernel.kind == KernelKind::Sort ? sort_call(kernel, program.buffers[result].type.shape)
                                            : roll_call(kernel));
  return kernel.in_place ? std::vector{result} : std::vector{result, kernel.terms[0].buffer};
}

}  // namespace ingot
