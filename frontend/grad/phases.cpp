#include "frontend/grad/phases.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/ops/rearrange.h"

namespace ingot::frontend {
namespace {

constexpr int64_t kMostPhases = 9;  // Each is a kernel.

struct Contraction {
  Factor a, b;
  Shape shape, extents;

  Shape guard() const { return joined({a.access.guard, b.access.guard}); }
  void substitute(const Bindings& bindings) {
    for (Factor* factor : {&a, &b}) factor->access = factor->access.substitute(bindings);
  }
};

/// An axis of the result whose remainder is tested, and the divisor.
std::optional<std::pair<int, int64_t>> find_stride(const Contraction& whole, int64_t most) {
  std::optional<std::pair<int, int64_t>> found;
  const Shape axes = axes_of(whole.shape);
  for (const IndexExpr& condition : whole.guard()) {
    condition.for_each_atom([&](const Atom& atom) {
      if (found || atom.kind != Atom::Kind::Mod || !atom.right.is_constant() || atom.right.offset() > most) return;
      const auto axis = llvm::find(axes, atom.left - atom.left.offset()) - axes.begin();
      if (axis < std::ssize(axes) && whole.shape[axis].is_constant()) found = {axis, atom.right.offset()};
    });
  }
  return found;
}

/// Leaves out the taps that a guard rules out everywhere.
Array contract_real_taps(Contraction phase) {
  for (auto [k, extent] : llvm::enumerate(phase.extents)) {
    const std::string tap = cat('r', k);
    IndexExpr first = 0, end = extent;
    for (const IndexExpr& condition : phase.guard()) {
      const int64_t stride = condition.summands().size() == 1 ? condition.stride(tap).value_or(0) : 0;
      if (stride > 0) first = max(first, ceil_div(-condition.offset(), stride));
      if (stride < 0) end = min(end, floor_div(condition.offset(), -stride) + 1);
    }
    if (end - first == extent) continue;
    extent = max(end - first, 0);
    phase.substitute({{tap, first + counter(tap, extent)}});
  }
  const auto fails = [](const IndexExpr& condition) { return condition.range().hi < 0; };
  if (max_elements(phase.shape) == 0 || max_elements(phase.extents) == 0 || llvm::any_of(phase.guard(), fails))
    return zeros(phase.a.array, phase.shape);
  return contract(phase.a.array, phase.b.array, phase.shape, phase.extents, phase.a.access, phase.b.access);
}

Array in_phases(const Contraction& whole, int64_t most) {
  const auto found = find_stride(whole, most);
  if (!found) return contract_real_taps(whole);
  const auto [axis, stride] = *found;
  const IndexExpr length = whole.shape[axis], longest = ceil_div(length, stride);
  const Shape none(whole.shape.size());
  Arrays phases;
  for (int64_t remainder = 0; remainder < stride; ++remainder) {
    Contraction phase = whole;
    const IndexExpr& count = phase.shape[axis] = ceil_div(length - remainder, stride);
    phase.substitute({{cat('i', axis), stride * axes_of(phase.shape)[axis] + remainder}});
    phases.push_back(pad(in_phases(phase, most / stride), none, replaced(none, axis, longest - count)));
  }
  return stack(phases, axis + 1).reshape(replaced(whole.shape, axis, longest * stride)).slice(axis, 0, length);
}

}  // namespace

Array contract_in_phases(const Factor& a, const Factor& b, const Shape& shape, const Shape& extents) {
  return in_phases({a, b, shape, extents}, kMostPhases);
}

}  // namespace ingot::frontend
