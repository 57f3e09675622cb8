// A transposed convolution with a stride of s finds an input under only one in s of its taps. Which those are depends
// on the position mod s. So a tap is counted as s times a step, plus that phase. Once the loops are normalized, the
// phase is an axis of its own, and each phase is a plain convolution with its own weights.
#include "ir/attention.h"
#include "passes/gpu/passes.h"
#include "passes/loops.h"

namespace ingot {
namespace {

// The remainder that the condition requires to be 0, if it does nothing else.
const Atom* required_remainder(const IndexExpr& condition) {
  if (condition.offset() != 0 || condition.summands().size() != 1) return nullptr;
  const auto& [factor, atom] = condition.summands()[0];
  return factor < 0 && atom->kind == Atom::Kind::Mod && atom->right.is_constant() ? atom.get() : nullptr;
}

void take_phases(Kernel& kernel, int sum, const Atom& remainder) {
  const int64_t stride = remainder.right.constant();
  const auto tap =
      std::ranges::find_if(kernel.terms[sum].axes, [&](auto& axis) { return remainder.left.uses(axis.name); });
  if (tap == kernel.terms[sum].axes.end() || remainder.left.stride(tap->name) != -1 || !tap->extent.is_constant())
    return;
  const IndexExpr phase = mod(remainder.left + tap->variable(), stride), taps = tap->extent;
  const auto position = std::ranges::find_if(kernel.axes, [&](const Axis& axis) { return phase.uses(axis.name); });
  if (position == kernel.axes.end() || phase.axes().size() != 1 || mod(position->extent, stride) != 0) return;
  tap->extent = ceil_div(taps, stride);
  const IndexExpr taken = tap->variable() * stride + phase;
  for (Term& term : kernel.terms) {
    const bool by_tap = term.kind == Term::Kind::Load && term.access.uses(tap->name);
    term.access = term.access.substitute({{tap->name, taken}});
    if (by_tap) term.access.keep_if(taps - 1 - taken);
  }
}

}  // namespace

void skip_holes(Kernel& kernel, const Program& program) {
  const int sum = kernel.anchor();
  if (kernel.kind == KernelKind::Matmul || !kernel.contracts() || !dot_at(kernel, sum)) return;
  Term padded = kernel.terms[sum];
  skip_padding(kernel, padded, program);
  for (const IndexExpr& condition : padded.access.guard) {
    if (const Atom* remainder = required_remainder(condition)) take_phases(kernel, sum, *remainder);
  }
}

}  // namespace ingot
