#include "codegen/cpu/routines.h"

namespace ingot {
namespace {

std::string sort_call(const Kernel& kernel, const Shape& shape) {
  const Term& order = kernel.terms[1];
  const std::string length = c_index(order.axes[0].extent), count = c_index(shape.back());
  const std::string rows = kernel.sharing ? cat("y + first * (", count, "), x0 + first * (", length, "), end - first")
                                          : "y, x0, " + c_index(element_count({shape.begin(), shape.end() - 1}));
  return cat("sort<", order.op == ScalarOp::Max ? "true" : "false", ">(", rows, ", ", length, ", ", count, ");");
}

// The last axis that moves takes in those inside it, and is counted in bytes.
std::string roll_call(const Kernel& kernel) {
  Shape extents = extents_of(kernel.axes), shifts = kernel.schedule.roll_shifts;
  IndexExpr unit = size_of(kernel.store().dtype);
  for (; shifts.back() == 0; shifts.pop_back(), extents.pop_back()) unit = unit * extents.back();
  extents.back() = extents.back() * unit;
  shifts.back() = shifts.back() * unit;
  const std::string scale = extents.size() == 1 ? cat(" * ", unit) : "";
  return cat(kernel.sharing ? "roll_part" : "roll", kernel.in_place ? "_in_place<" : "<", join(extents),
             kernel.in_place ? ">(y, {" : ">(y, x0, {", join(shifts, ", ", c_index), "}",
             kernel.sharing ? cat(", first", scale, ", end", scale) : "", ");");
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
