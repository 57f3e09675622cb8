// NumPy's shorthands, in terms of the primitives.
#include <algorithm>
#include <numeric>

#include "ir/builder.h"
#include "ir/limits.h"

namespace ingot {
namespace {

Shape part(const Shape& shape, size_t begin, size_t end) {
  return {shape.begin() + std::ptrdiff_t(begin), shape.begin() + std::ptrdiff_t(end)};
}

// Matches up runs of axes that have equal sizes, so that no index mentions more axes than it must.
Shape reshape_index(const Shape& from, const Shape& to) {
  const Shape axes = axes_of(to);
  Shape index;
  size_t begin = 0;
  for (size_t end = 1; end <= from.size(); ++end) {
    const Shape run = part(from, index.size(), end);
    for (size_t match = begin; match <= to.size(); ++match) {
      if (element_count(part(to, begin, match)) != element_count(run)) continue;
      std::ranges::copy(unflatten(flatten(part(axes, begin, match), part(to, begin, match)), run),
                        std::back_inserter(index));
      begin = match;
      break;
    }
  }
  return index.size() == from.size() ? index : unflatten(flatten(axes, to), from);
}

}  // namespace

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shapes(b, a);
  Shape shape = a;
  for (size_t k = 0; k < b.size(); ++k) {
    IndexExpr& size = shape[a.size() - b.size() + k];
    require(size == b[k] || size == 1 || b[k] == 1, "shapes [", join(a), "] and [", join(b), "] do not broadcast");
    if (size == 1) size = b[k];
  }
  return shape;
}

Value Builder::index_tensor(const Shape& values) {
  if (is_static(values)) return constant(Tensor::of_ints(to_ints(values)));
  Values parts;
  for (const IndexExpr& value : values) parts.push_back(iota(DType::I64, {1}, value));
  return parts.size() == 1 ? parts[0] : concat(parts, 0);
}

Value Builder::reshape(Value x, const Shape& shape) {
  if (shape == x->shape) return x;
  check_rank(shape.size());
  require(element_count(shape) == element_count(x->shape), "cannot reshape ", *x, " to [", join(shape), "]");
  return view(x, shape, {max_elements(shape) == 0 ? Shape(x->rank()) : reshape_index(x->shape, shape)});
}

Value Builder::transpose(Value x, const Ints& order) {
  Ints unchanged(x->rank());
  std::iota(unchanged.begin(), unchanged.end(), 0);
  require(std::ranges::is_permutation(order, unchanged), "[", join(order), "] is no order of the axes of ", *x);
  Shape shape, index(x->rank());
  for (const int64_t axis : order) shape.push_back(x->shape[axis]);
  const Shape axes = axes_of(shape);
  for (size_t k = 0; k < order.size(); ++k) index[order[k]] = axes[k];
  return order == unchanged ? x : view(x, shape, {index});
}

Value Builder::broadcast(Value x, const Shape& shape) {
  if (shape == x->shape) return x;
  require(broadcast_shapes(x->shape, shape) == shape, "cannot broadcast ", *x, " to [", join(shape), "]");
  return view(x, shape, {broadcast_index(axes_of(shape), x->shape)});
}

Value Builder::slice(Value x, int axis, const IndexExpr& start, const IndexExpr& length, int64_t step) {
  require(axis >= 0 && axis < x->rank(), *x, " has no axis ", axis);
  Shape shape = x->shape;
  shape[axis] = length;
  Shape index = axes_of(shape);
  index[axis] = start + step * index[axis];
  return view(x, shape, {index});
}

Value Builder::reduce(ScalarOp op, Value x, const Ints& axes, bool keep_axes) {
  for (const int64_t axis : axes) require(axis >= 0 && axis < x->rank(), *x, " has no axis ", axis);
  Shape shape, extents, index;
  for (int axis = 0; axis < x->rank(); ++axis) {
    const bool reduced = std::ranges::find(axes, axis) != axes.end();
    (reduced ? extents : shape).push_back(x->shape[axis]);
    index.push_back(reduced ? reduction_axes_of(extents).back() : axes_of(shape).back());
    if (reduced && keep_axes) shape.emplace_back(1);
  }
  return reduce(op, x, shape, extents, {index});
}

}  // namespace ingot
