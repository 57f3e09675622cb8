#include "ir/access.h"

#include <algorithm>

#include "ir/limits.h"

namespace ingot {
namespace {

Shape counters(char prefix, const Shape& extents) {
  check_rank(extents.size(), kMaxDomainRank);
  Shape variables;
  for (const IndexExpr& extent : extents) variables.push_back(counter(cat(prefix, variables.size()), extent));
  return variables;
}

// An empty tensor is never read, but its index must still be well formed.
IndexExpr as_divisor(const IndexExpr& size) { return size.range().hi > 0 ? size : 1; }

}  // namespace

void Access::keep_within(const IndexExpr& position, const IndexExpr& size) {
  keep_if(position);
  keep_if(size - 1 - position);
}

void Access::keep_if(const IndexExpr& condition) {
  if (!at_most(0, condition) && std::ranges::find(guard, condition) == guard.end()) guard.push_back(condition);
}

Access Access::substitute(const Bindings& bindings) const {
  Access result;
  for (const IndexExpr& position : index) result.index.push_back(position.substitute(bindings));
  for (const IndexExpr& condition : guard) result.keep_if(condition.substitute(bindings));
  return result;
}

void Access::collect_variables(Names& names) const {
  for (const IndexExpr& position : index) position.collect_variables(names);
  for (const IndexExpr& condition : guard) condition.collect_variables(names);
}

bool Access::uses(const std::string& name) const {
  return guard_uses(name) || std::ranges::any_of(index, [&](const IndexExpr& position) { return position.uses(name); });
}

bool Access::guard_uses(const std::string& name) const {
  return std::ranges::any_of(guard, [&](const IndexExpr& condition) { return condition.uses(name); });
}

int Access::complexity() const {
  int count = 0;
  for (const IndexExpr& position : index) count += position.complexity();
  for (const IndexExpr& condition : guard) count += condition.complexity();
  return count;
}

IndexExpr counter(const std::string& name, const IndexExpr& extent) {
  // If the extent may be 0 or 1, the variable must stay one, or what it indexes would seem safe to read outside its
  // loop.
  const int64_t last = extent.is_constant() ? (extent - 1).offset() : std::max<int64_t>(extent.range().hi, 2) - 1;
  return IndexExpr::variable(name, {0, last}, extent);
}

Shape axes_of(const Shape& shape) { return counters('i', shape); }
Shape reduction_axes_of(const Shape& extents) { return counters('r', extents); }
Shape subscripts_of(const Shape& extents) { return counters('g', extents); }

Bindings bind(char prefix, const Shape& values, Bindings others) {
  for (size_t k = 0; k < values.size(); ++k) others[cat(prefix, k)] = values[k];
  return others;
}

Access compose(const Access& outer, const Access& inner) {
  Access result = inner.substitute(bind('i', outer.index));
  for (const IndexExpr& condition : outer.guard) result.keep_if(condition);
  return result;
}

IndexExpr flatten(const Shape& index, const Shape& shape) {
  IndexExpr position;
  for (size_t k = 0; k < shape.size(); ++k) position = position * shape[k] + index[k];
  return recombine(position);
}

Shape unflatten(const IndexExpr& position, const Shape& shape) {
  Shape index(shape.size());
  IndexExpr stride = 1;
  for (size_t k = shape.size(); k-- > 0;) {
    const IndexExpr steps = floor_div(position, stride);
    const bool outermost = element_count({shape.begin(), shape.begin() + std::ptrdiff_t(k)}) == 1;
    index[k] = shape[k] == 1 ? 0 : outermost ? steps : mod(steps, as_divisor(shape[k]));
    stride = stride * as_divisor(shape[k]);
  }
  return index;
}

Shape broadcast_index(const Shape& index, const Shape& shape) {
  Shape result(index.end() - std::ssize(shape), index.end());
  for (size_t k = 0; k < shape.size(); ++k) {
    if (shape[k] == 1) result[k] = 0;
  }
  return result;
}

Access roll_access(const Shape& shape, const Shape& shifts) {
  Access access{axes_of(shape)};
  for (size_t k = 0; k < shape.size(); ++k) access.index[k] = mod(access.index[k] - shifts[k], as_divisor(shape[k]));
  return access;
}

std::optional<Shape> roll_shifts(const Access& access, const Shape& shape) {
  if (access.index.size() != shape.size()) return std::nullopt;
  const Bindings origin = bind('i', Shape(shape.size()));
  Shape shifts;
  for (size_t k = 0; k < shape.size(); ++k) {
    shifts.push_back(mod(-access.index[k].substitute(origin), as_divisor(shape[k])));
  }
  return roll_access(shape, shifts) == access ? std::optional(shifts) : std::nullopt;
}

llvm::raw_ostream& operator<<(llvm::raw_ostream& out, const Access& access) {
  out << "[" << join(access.index);
  if (!access.guard.empty())
    out << " if " << join(access.guard, ", ", [](const IndexExpr& e) { return cat(e, " >= 0"); });
  return out << "]";
}

}  // namespace ingot
