#include "passes/loops.h"

#include <algorithm>
#include <numeric>

#include "passes/joined_axes.h"
#include "passes/widening.h"

namespace ingot {
namespace {

using Kind = Term::Kind;
using Axes = std::vector<Axis>;

// Quotients and remainders, in indices and guards.
void for_each_division(const Kernel& kernel, const std::function<void(const Atom&)>& visit) {
  const auto if_division = [&](const Atom& atom) {
    if (atom.kind == Atom::Kind::FloorDiv || atom.kind == Atom::Kind::Mod) visit(atom);
  };
  for (const Term& term : kernel.terms) {
    for (const IndexExpr& position : term.access.index) position.for_each_atom(if_division);
    for (const IndexExpr& condition : term.access.guard) condition.for_each_atom(if_division);
  }
}

int count_divisions(const Kernel& kernel) {
  int count = 0;
  for_each_division(kernel, [&](const Atom&) { ++count; });
  return count;
}

// The sizes of an inner part of `axis` that would line up with some divisor.
Shape split_sizes(const Kernel& kernel, const Axis& axis) {
  Shape sizes;
  for_each_division(kernel, [&](const Atom& atom) {
    const int64_t stride = atom.left.stride(axis.name).value_or(0);
    if (stride == 0) return;
    const IndexExpr size =
        atom.right.is_constant() ? atom.right.offset() / std::gcd(atom.right.offset(), stride) : atom.right;
    if (size != 1 && size != axis.extent && mod(axis.extent, size) == 0) sizes.push_back(size);
  });
  return sizes;
}

// The kernel's own axes are known as those of term -1.
Axes& axes_in(Kernel& kernel, int term) { return term < 0 ? kernel.axes : kernel.terms[term].axes; }

bool split_one(Kernel& kernel, int term, size_t position) {
  const Axis whole = axes_in(kernel, term)[position];
  for (const IndexExpr& size : split_sizes(kernel, whole)) {
    const Axis outer{whole.name, floor_div(whole.extent, size)}, inner{kernel.fresh_name(whole.name[0]), size};
    Kernel split = kernel;
    split.substitute({{whole.name, outer.variable() * size + inner.variable()}});
    if (count_divisions(split) >= count_divisions(kernel)) continue;
    Axes& axes = axes_in(split, term);
    axes[position] = inner;
    axes.insert(axes.begin() + std::ptrdiff_t(position), outer);
    kernel = std::move(split);
    return true;
  }
  return false;
}

// Weights that a reduction reads do not stand in the way, as they are packed later, unless that would repeat them: a
// scale for a block, or a byte of two fields.
bool merge(Kernel& kernel, const Axis& outer, Axis& inner, const std::function<bool(const Term&)>& is_packed) {
  const JoinedAxes both(outer, inner);
  const IndexExpr position = both.whole.variable();
  std::vector<Access> merged;
  for (const Term& term : kernel.terms) {
    std::optional<Access> access = both.merged(term.access);
    if (!access && is_packed(term) && term.access.uses(outer.name) && term.access.uses(inner.name)) {
      access = term.access.substitute(
          {{outer.name, floor_div(position, inner.extent)}, {inner.name, mod(position, inner.extent)}});
    }
    if (!access) return false;
    merged.push_back(std::move(*access));
  }
  for (size_t k = 0; k < merged.size(); ++k) kernel.terms[k].access = std::move(merged[k]);
  inner = both.whole;
  return true;
}

void order_axes(Kernel& kernel) {
  const Names rows = row_axes(kernel);
  const IndexExpr stored = kernel.store().access.index[0];
  if (!kernel.is_ordered()) {
    std::ranges::stable_sort(kernel.axes, std::greater{}, [&](const Axis& axis) {
      return std::pair(rows.contains(axis.name), distance_along(stored, axis));
    });
  }
  Axes& axes = kernel.axes;
  for (size_t k = axes.size(); k-- > 1;) {
    if (rows.contains(axes[k - 1].name) == rows.contains(axes[k].name) &&
        merge(kernel, axes[k - 1], axes[k], [](const Term&) { return false; })) {
      axes.erase(axes.begin() + std::ptrdiff_t(k - 1));
    }
  }
}

// Windows with guards go outside, so that each guard is tested once for many elements.
void order_reduction(Kernel& kernel, int reduction, const Program& program) {
  const auto is_weight = [&](const Term& term) {
    return term.kind == Kind::Load && term.operands.empty() && program.buffers[term.buffer].storage == Storage::Weight;
  };
  Axes& axes = kernel.terms[reduction].axes;
  std::ranges::stable_sort(axes, std::greater{}, [&](const Axis& axis) {
    bool guarded = false;
    int64_t distance = 0;
    for (const Term& term : kernel.terms) {
      if (term.kind != Kind::Load || is_weight(term)) continue;
      guarded = guarded || term.access.guard_uses(axis.name);
      distance = std::max(distance, distance_along(term.access.index[0], axis));
    }
    return std::pair(guarded, distance);
  });
  for (size_t k = axes.size(); k-- > 1;) {
    const bool packs = axes[k].extent.is_constant() && axes[k - 1].extent.is_constant();
    if (merge(kernel, axes[k - 1], axes[k], [&](const Term& term) { return packs && is_weight(term); })) {
      axes.erase(axes.begin() + std::ptrdiff_t(k - 1));
    }
  }
}

// From here on, the banded axis counts from the call's first row.
void narrow_to_band(Kernel& kernel, const Band& band) {
  const Axis narrow{band.axis, band.row_count()};
  kernel.substitute({{band.axis, band.first_row() + narrow.variable()}});
  for (int term = -1; term < std::ssize(kernel.terms); ++term) {
    Axes& axes = axes_in(kernel, term);
    const auto banded = std::ranges::find(axes, band.axis, &Axis::name);
    if (banded == axes.end()) continue;
    *banded = narrow;
    if (band.height == 1) axes.erase(banded);
    if (term < 0 || !axes.empty()) return;
    for (Term& user : kernel.terms) std::ranges::replace(user.operands, term, int{kernel.terms[term].operands[0]});
    return kernel.compact(static_cast<int>(kernel.terms.size()) - 1);
  }
}

// The shifts, if the kernel does nothing but roll one whole buffer into another.
Shape shifts_of_copy(const Kernel& kernel, const Program& program) {
  const Term* load = kernel.copied();
  if (!load || !load->access.guard.empty() || load->buffer == kernel.store().buffer) return {};
  const Shape extents = extents_of(kernel.axes), variables = variables_of(kernel.axes);
  Bindings origin;
  for (const Axis& axis : kernel.axes) origin[axis.name] = 0;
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

}  // namespace

void split_axes(Kernel& kernel) {
  for (bool again = count_divisions(kernel) > 0; std::exchange(again, false);) {
    for (int term = -1; term < std::ssize(kernel.terms); ++term) {
      if (term >= 0 && kernel.terms[term].kind != Kind::Reduce) continue;
      for (size_t k = 0; k < axes_in(kernel, term).size(); ++k) again = split_one(kernel, term, k) || again;
    }
  }
}

void use_addresses(Kernel& kernel, const Program& program) {
  for (Term& term : kernel.terms) {
    if (term.touches_memory()) term.access.index = {program.buffers[term.buffer].address(term.access.index)};
  }
}

bool find_roll(Kernel& kernel, const Program& program) {
  kernel.schedule.roll_shifts = shifts_of_copy(kernel, program);
  const bool rolls = !kernel.schedule.roll_shifts.empty();
  if (rolls || kernel.kind == KernelKind::Roll) kernel.kind = rolls ? KernelKind::Roll : KernelKind::Copy;
  return rolls;
}

Kernel normalize_loops(Kernel kernel, const Program& program) {
  if (kernel.band) narrow_to_band(kernel, *kernel.band);
  use_addresses(kernel, program);
  split_axes(kernel);
  order_axes(kernel);
  for (int k = 0; k < std::ssize(kernel.terms); ++k) {
    if (kernel.terms[k].kind == Kind::Reduce) order_reduction(kernel, k, program);
  }
  return kernel;
}

Kernel with_addresses(Kernel kernel, const Program& program) {
  if (!kernel.footprint) return kernel;
  if (kernel.band) narrow_to_band(kernel, *kernel.band);
  for (Term& term : kernel.terms) {
    if (term.touches_memory() && program.buffers[term.buffer].storage != Storage::Weight)
      term.access.index = {program.buffers[term.buffer].address(term.access.index)};
  }
  std::ranges::stable_sort(kernel.axes, std::greater{},
                           [&](const Axis& axis) { return distance_along(kernel.store().access.index[0], axis); });
  kernel.schedule = {};
  return kernel;
}

void skip_padding(Kernel& kernel, Term& reduction, const Program& program) {
  const Term& body = kernel.terms[reduction.operands[0]];
  if (const Term* padded = padded_load(kernel, reduction.operands[0], identity_of(reduction.op, reduction.dtype)))
    reduction.access.guard = padded->access.guard;
  if (reduction.op != ScalarOp::Add || body.kind != Kind::Map || body.op != ScalarOp::Mul) return;
  for (const int side : {0, 1}) {
    const Term* padded = padded_load(kernel, body.operands[side], Tensor(body.dtype, {}));
    const Term& factor = kernel.terms[body.operands[1 - side]];
    const bool widens =
        factor.kind == Kind::Map && factor.op == ScalarOp::Cast && size_of(kernel.terms[factor.operands[0]].dtype) <= 2;
    const Term& other = widens ? kernel.terms[factor.operands[0]] : factor;
    if (!padded || !other.literal.all_finite()) continue;
    const Buffer* buffer = other.kind == Kind::Load ? &program.buffers[other.buffer] : nullptr;
    if (other.kind == Kind::Literal || !is_float(other.dtype) ||
        (buffer && buffer->storage == Storage::Weight && buffer->data.all_finite())) {
      reduction.access.guard = padded->access.guard;
    }
  }
}

Names row_axes(const Kernel& kernel) {
  const std::vector<Names> needs = kernel.dependencies();
  Names rows;
  for (size_t k = 0; k < kernel.terms.size(); ++k) {
    if (kernel.terms[k].kind == Kind::Reduce && needs[k].size() < kernel.axes.size())
      rows.insert(needs[k].begin(), needs[k].end());
  }
  return rows;
}

bool reads_own_row(const Kernel& kernel, const Term& reduction, const Term& load) {
  const Names rows = row_axes(kernel);
  const Axes inner = axes_outside(kernel.axes, rows);
  if (kernel.anchor() >= 0 || inner.size() != reduction.axes.size()) return false;
  Bindings same;
  for (size_t k = 0; k < inner.size(); ++k) {
    if (inner[k].extent != reduction.axes[k].extent) return false;
    same[reduction.axes[k].name] = inner[k].variable();
  }
  return load.access.index[0].substitute(same) == kernel.store().access.index[0];
}

int64_t distance_along(const IndexExpr& address, const Axis& axis) {
  int64_t distance = 0;
  for (const auto& [factor, atom] : address.summands()) {
    if (!IndexExpr(1, atom).uses(axis.name)) continue;
    const int64_t scale =
        atom->kind == Atom::Kind::Product ? std::max<int64_t>(atom->range.hi / axis.variable().range().hi, 1) : 1;
    if (distance == 0 || std::abs(factor) * scale < distance) distance = std::abs(factor) * scale;
  }
  return distance;
}

}  // namespace ingot
