#include "passes/signature.h"

#include <algorithm>

namespace ingot {

std::string signature_of(const Kernel& kernel, const Program& program) {
  std::string text;
  llvm::raw_string_ostream out(text);
  const auto add = [&](const auto&... parts) { ((out << parts << ' '), ...); };
  const auto add_axes = [&](const std::vector<Axis>& axes) {
    for (const Axis& axis : axes) add(axis.name, axis.extent);
  };
  add(name_of(kernel.kind), kernel.band.has_value(), kernel.footprint.has_value());
  add_axes(kernel.axes);
  for (const Term& term : kernel.terms) {
    add('\n', static_cast<int>(term.kind), term.dtype, static_cast<int>(term.op), static_cast<int>(term.idiom),
        term.checked, term.callee.get(), join(term.operands), term.access, term.literal.bytes());
    add_axes(term.axes);
    if (!term.touches_memory()) continue;
    const Buffer& buffer = program.buffers[term.buffer];
    const auto first_use = std::ranges::find(kernel.terms, term.buffer, &Term::buffer) - kernel.terms.begin();
    add(first_use, static_cast<int>(buffer.storage), buffer.type, buffer.inner_axis, buffer.held_axis, buffer.held_rows,
        buffer.rewritten, buffer.pinned);
  }
  return text;
}

}  // namespace ingot
