#include "frontend/ops/array.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "frontend/ops/size_checks.h"
#include "ir/limits.h"

namespace ingot::frontend {
namespace {

Array map_all(ScalarOp op, Arrays operands) {
  Builder& builder = operands[0].builder();
  for (Array& a : operands) {
    for (Array& b : operands) {
      Shape left = a.shape();
      Shape right = b.shape();
      reconcile(builder, left, right);
      a = respelled(a, left);
      b = respelled(b, right);
    }
  }
  return {builder, builder.map(op, values_of(operands))};
}

/// For the result of the node that was made last.
Array with_ties(const Array& x, Ties ties) {
  if (is_float(x.dtype())) x.builder().region().nodes.back()->ties = ties;
  return x;
}

/// `from`, with each run-time size n that `to` cuts into n / k blocks of k spelled as their product.
Shape in_whole_blocks(Shape from, const Shape& to) {
  for (IndexExpr& size : from) {
    for (const IndexExpr& block : to) {
      const bool may_cut = !size.is_constant() && block.is_constant() && block.constant() > 1;
      if (may_cut && std::ranges::count(to, floor_div(size, block)) != 0) size = block * floor_div(size, block);
    }
  }
  return from;
}

}  // namespace

const IndexExpr& Array::size(int axis) const { return shape()[resolve_axis(axis, rank())]; }

Arrays Array::with(const Values& others) const {
  Arrays arrays;
  for (const Value other : others) arrays.push_back(with(other));
  return arrays;
}

Array Array::iota(DType dtype, const Shape& shape, const IndexExpr& element) const {
  return with(builder_->iota(dtype, shape, element));
}

Array Array::positions(int axis, DType dtype) const {
  const Shape line = replaced(Shape(rank(), 1), axis, size(axis));
  return iota(dtype, line, axes_of(line)[axis]);
}

Array Array::view(const Shape& shape, const Access& access, const std::optional<Tensor>& fill) const {
  return with(builder_->view(value_, shape, access, fill));
}

Array Array::reshape(const Shape& to) const {
  if (element_count(to) == element_count(shape())) return with(builder_->reshape(value_, to));
  require(check_equal(*builder_, element_count(to), element_count(shape())), "cannot reshape ", *value_, " to [",
          join(to), "]");
  // Equal counts mean that the blocks are whole, and the axes then match up.
  const Shape blocks = in_whole_blocks(shape(), to);
  if (element_count(to) == element_count(blocks)) return respelled(*this, blocks).reshape(to);
  return view(to, {unflatten(flatten(axes_of(to), to), shape())});
}

Array Array::broadcast(const Shape& to) const {
  Shape own = shape();
  for (auto [size, wanted] : llvm::zip(llvm::reverse(own), llvm::reverse(to))) {
    if (size != 1 && check_equal(*builder_, size, wanted)) size = wanted;
  }
  return with(builder_->broadcast(respelled(*this, own).value(), to));
}

Array Array::slice(int axis, const IndexExpr& start, const IndexExpr& length, int64_t step) const {
  return with(builder_->slice(value_, axis, start, length, step));
}

Array Array::pick(int axis, const IndexExpr& position) const {
  resolve_axis(axis, rank());
  const Shape rest = joined({part(shape(), 0, axis), part(shape(), axis + 1)});
  Shape index = axes_of(rest);
  index.insert(index.begin() + axis, position);
  return view(rest, {index});
}

Array Array::unsqueeze(int axis) const { return reshape(joined({part(shape(), 0, axis), {1}, part(shape(), axis)})); }

Array Array::move_axis(int from, int to) const {
  if (resolve_axis(from, rank()) == resolve_axis(to, rank())) return *this;
  Ints order = axis_range(0, rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return transpose(order);
}

Array Array::along(int axis, int rank) const {
  require(axis + this->rank() <= rank, *value_, " does not fit from axis ", axis, " of a tensor of rank ", rank);
  return reshape(joined({shape(), Shape(rank - axis - this->rank(), 1)}));
}

Array Array::reduce(ScalarOp op, const Ints& axes, bool keep_axes, Ties ties) const {
  return axes.empty() ? *this : with_ties(with(builder_->reduce(op, value_, axes, keep_axes)), ties);
}

Array Array::reduce(ScalarOp op, const Shape& shape, const Shape& extents, const Access& access, Ties ties) const {
  return with_ties(with(builder_->reduce(op, value_, shape, extents, access)), ties);
}

Array Array::mean(const Ints& axes, bool keep_axes) const {
  IndexExpr count = 1;
  for (const int64_t axis : axes) count = count * size(static_cast<int>(axis));
  const Array total = cast(is_integer(dtype()) && size_of(dtype()) < 8 ? DType::I64 : dtype()).sum(axes, keep_axes);
  return (total / number_like(total, count)).cast(dtype());
}

Array Array::gather(const Arrays& indices, const Shape& shape, const Shape& extents, const Access& access) const {
  return with(builder_->gather(value_, values_of(indices), shape, extents, access));
}

Array Operand::beside(const Operand& other) const {
  if (array_) return *array_;
  if (!other.array_) fail("two numbers have no type to combine in");
  return other.array_->like(number_);
}

Array combine(ScalarOp op, const Operand& a, const Operand& b) { return map_all(op, {a.beside(b), b.beside(a)}); }

Array clip_below(const Array& x, const Operand& lo) { return with_ties(maximum(x, lo), Ties::Last); }

Array clip_above(const Array& x, const Operand& hi) { return with_ties(minimum(x, hi), Ties::Last); }

Array where(const Array& condition, const Operand& if_true, const Operand& if_false) {
  return map_all(ScalarOp::Select, {condition, if_true.beside(if_false), if_false.beside(if_true)});
}

Array number_like(const Array& x, const IndexExpr& size) {
  return size.is_constant() ? x.like(static_cast<double>(size.constant())) : x.iota(x.dtype(), {}, size);
}

Array concat(const Arrays& parts, int axis) {
  require(!parts.empty(), "there is nothing to concatenate");
  Builder& builder = parts[0].builder();
  Shape shape = parts[0].shape();
  for (const Array& each : parts) {
    for (int other = 0; other < std::min<int>(each.rank(), std::ssize(shape)); ++other) {
      if (other != axis) shape[other] = common_size(builder, shape[other], each.size(other));
    }
  }
  Values values;
  for (const Array& each : parts)
    values.push_back(fitted(each, replaced(shape, axis, each.size(axis)), "a part").value());
  return parts.size() == 1 ? parts[0] : parts[0].with(builder.concat(values, axis));
}

Array stack(const Arrays& parts, int axis) {
  Arrays rows;
  for (const Array& each : parts) rows.push_back(each.unsqueeze(axis));
  return concat(rows, axis);
}

Array contract(const Array& a, const Array& b, const Shape& shape, const Shape& extents, const Access& a_access,
               const Access& b_access) {
  return a.with(a.builder().contract(a.value(), b.value(), shape, extents, a_access, b_access));
}

Values values_of(const Arrays& arrays) {
  Values values;
  for (const Array& array : arrays) values.push_back(array.value());
  return values;
}

Ints axis_range(int64_t first, int64_t end) {
  require(end <= first + kMaxListLength, "a list of ", end - first, " axes is past the limit of ", kMaxListLength);
  Ints axes;
  for (int64_t axis = first; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

Shape part(const Shape& shape, int first, std::optional<int> end) {
  const int rank = static_cast<int>(shape.size());
  const int last = end.value_or(rank);
  require(0 <= first && first <= last && last <= rank, "a tensor of rank ", rank, " has too few axes");
  return {shape.begin() + first, shape.begin() + last};
}

Shape replaced(Shape shape, int axis, const IndexExpr& entry) {
  shape[resolve_axis(axis, static_cast<int>(shape.size()))] = entry;
  return shape;
}

int resolve_axis(int64_t axis, int rank) {
  require(-rank <= axis && axis < rank, "axis ", axis, " is out of range for rank ", rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Ints resolve_axes(const Ints& axes, int rank) {
  check_rank(axes.size());
  Ints resolved;
  for (const int64_t axis : axes) {
    require(std::ranges::count(resolved, resolve_axis(axis, rank)) == 0, "axis ", axis, " is named twice");
    resolved.push_back(resolve_axis(axis, rank));
  }
  return resolved;
}

void require_rank(const Array& x, int rank, const char* what) {
  require(x.rank() == rank, what, " is ", *x.value(), ", but must have rank ", rank);
}

void require_shape(const Array& x, const Shape& shape, const char* what) {
  const auto agree = [&](const IndexExpr& a, const IndexExpr& b) { return check_equal(x.builder(), a, b); };
  require(std::ranges::equal(x.shape(), shape, agree), what, " is ", *x.value(), ", but must have the shape [",
          join(shape), "]");
}

}  // namespace ingot::frontend
