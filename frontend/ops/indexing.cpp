#include "frontend/ops/indexing.h"

#include "frontend/ops/activations.h"
#include "frontend/ops/size_checks.h"
#include "ir/limits.h"

namespace ingot::frontend {
namespace {

/// Coordinates in `x`, from `first_axis` on, as one index operand per axis that broadcasts against `shape`.
struct Coordinates {
  Coordinates(const Array& x, const Array& indices, int first_axis) {
    const int rows = indices.rank() - 1;
    require(first_axis >= 0 && first_axis <= rows, "the indices have too few axes");
    check_rank(indices.size(rows).constant());
    const int count = static_cast<int>(indices.size(rows).constant());
    extents = part(x.shape(), first_axis, first_axis + count);
    shape = joined({part(indices.shape(), 0, rows), part(x.shape(), first_axis + count)});
    for (int k = 0; k < count; ++k) {
      operands.push_back(wrap_negative(indices.pick(rows, k), extents[k]).along(0, static_cast<int>(shape.size())));
    }
    const Shape i = axes_of(shape);
    access.index = joined({part(i, 0, first_axis), subscripts_of(extents), part(i, rows)});
  }

  Shape shape;
  Shape extents;
  Arrays operands;
  Access access;
};

Access access_along(const Array& x, const Array& indices, int axis) {
  require_rank(indices, x.rank(), "the index tensor");
  for (int other = 0; other < x.rank(); ++other) {
    require(other == axis || check_at_most(x.builder(), indices.size(other), x.size(other)), "the indices, ",
            *indices.value(), ", are larger than the data, ", *x.value());
  }
  return {replaced(axes_of(indices.shape()), axis, subscripts_of({x.size(axis)})[0])};
}

}  // namespace

Array wrap_negative(const Array& indices, const IndexExpr& size) {
  require(is_integer(indices.dtype()), "the indices are ", *indices.value(), ", but must be integers");
  // A product, as compilers make a branch of a select.
  return indices + less(indices, 0).cast(indices.dtype()) * number_like(indices, size);
}

Array take(const Array& x, const Array& indices, int axis, int64_t batch_axes) {
  require(batch_axes >= 0 && batch_axes <= std::min(axis, indices.rank()), "it cannot have ", batch_axes,
          " batch axes");
  const int batch = static_cast<int>(batch_axes);
  const Shape own = part(indices.shape(), batch);
  require_shape(indices, joined({part(x.shape(), 0, batch), own}), "the index tensor");
  const Shape shape = joined({part(x.shape(), 0, axis), own, part(x.shape(), axis + 1)});
  const Shape i = axes_of(shape), extents = {x.size(axis)};
  const Access access{joined({part(i, 0, axis), subscripts_of(extents), part(i, axis + indices.rank() - batch)})};
  const Array spread =
      batch == 0 ? indices : indices.reshape(joined({part(indices.shape(), 0, batch), Shape(axis - batch, 1), own}));
  return x.gather({spread.along(batch == 0 ? axis : 0, static_cast<int>(shape.size()))}, shape, extents, access);
}

Array take_along(const Array& x, const Array& indices, int axis) {
  return x.gather({indices}, indices.shape(), {x.size(axis)}, access_along(x, indices, axis));
}

Array scatter_along(ScalarOp op, const Array& x, const Array& indices, const Array& updates, int axis) {
  const Value values = fitted(updates, indices.shape(), "the update").value();
  const Value subscripts = wrap_negative(indices, x.size(axis)).value();
  return x.with(
      x.builder().scatter(op, x.value(), values, {subscripts}, {x.size(axis)}, access_along(x, indices, axis)));
}

Array gather_nd(const Array& x, const Array& indices, int batch_axes) {
  const Coordinates at(x, indices, batch_axes);
  require_shape(indices, joined({part(x.shape(), 0, batch_axes), part(indices.shape(), batch_axes)}),
                "the index tensor");
  return x.gather(at.operands, at.shape, at.extents, at.access);
}

Array scatter_nd(ScalarOp op, const Array& x, const Array& indices, const Array& updates) {
  const Coordinates at(x, indices, 0);
  const Value values = fitted(updates, at.shape, "the update").value();
  return x.with(x.builder().scatter(op, x.value(), values, values_of(at.operands), at.extents, at.access));
}

Array arg_extreme(ScalarOp op, const Array& x, int axis, bool last) {
  require(x.size(axis) != 0, "axis ", axis, " is empty");
  Array hit = equal(x, x.reduce(op, {axis}));
  if (is_float(x.dtype())) hit = hit | is_nan(x);
  const Array positions = x.positions(axis, x.size(axis).range().hi <= INT32_MAX ? DType::I32 : DType::I64);
  const Array miss = number_like(positions, last ? 0 : x.size(axis) - 1);
  return where(hit, positions, miss).reduce(last ? ScalarOp::Max : ScalarOp::Min, {axis}).cast(DType::I64);
}

Array cumulate(ScalarOp op, const Array& x, int axis, bool exclusive, bool reverse) {
  Array terms = reverse ? x.flip(axis) : x;
  if (exclusive) {
    const Shape i = axes_of(x.shape());
    Access before{replaced(i, axis, i[axis] - 1)};
    before.keep_if(i[axis] - 1);
    terms = terms.view(x.shape(), before, identity_of(op, x.dtype()));
  }
  const Array running = x.with(x.builder().cumulate(op, terms.value(), axis));
  return reverse ? running.flip(axis) : running;
}

}  // namespace ingot::frontend
