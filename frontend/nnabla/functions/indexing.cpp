// Functions that read or write at positions that a tensor gives.
#include "frontend/ops/indexing.h"

#include "frontend/nnabla/function_table.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/selection.h"
#include "frontend/ops/size_checks.h"

namespace ingot::frontend::nnabla {
namespace {

using enum ScalarOp;

Array embed(Call& call) {
  const Array indices = call.indices(0);
  return take(call[1], indices, 0);
}

Array gather(Call& call) {
  const Array x = call[0];
  return take(x, call.indices(1), call.axis(), call.integer("batch_dims"));
}

/// nnabla has the coordinates along the first axis.
Array coordinates(Call& call) {
  const Array indices = call.indices(1);
  return indices.move_axis(0, indices.rank() - 1);
}

Array gather_at(Call& call) {
  const Array x = call[0];
  return gather_nd(x, coordinates(call), 0);
}

Array scatter_at(Call& call) {
  const Array updates = call[0], at = coordinates(call);
  const Array before = call.input_count() > 2 ? call[2] : updates.like(0).broadcast(call.shape());
  require_shape(before, call.shape(), "the third input");
  return scatter_nd(call.flag("add") ? Add : Replace, before, at, updates);
}

/// Of the updates, only the corner that has indices counts.
Array scatter_add(Call& call) {
  const Array x = call[0], indices = call.indices(1);
  Array updates = call[2];
  require_rank(updates, indices.rank(), "the update");
  for (int axis = 0; axis < indices.rank(); ++axis) {
    require(check_at_most(x.builder(), indices.size(axis), updates.size(axis)),
            "the update is smaller than the indices");
    updates = updates.slice(axis, 0, indices.size(axis));
  }
  return scatter_along(Add, x, indices, updates, call.axis());
}

/// The last axis of the input holds one position for each axis of the attribute `shape`.
Array one_hot(Call& call) {
  const Array indices = call.indices(0);
  const Shape classes = call.shape();
  const int last = indices.rank() - 1, rank = last + static_cast<int>(classes.size());
  require(indices.size(-1) == std::ssize(classes), "the input, ", *indices.value(), ", does not fit the shape");
  Array hot = call.scalar(1, DType::Bool);
  for (int k = 0; k < std::ssize(classes); ++k) {
    const Array wanted = wrap_negative(indices.pick(last, k), classes[k]).along(0, rank);
    hot = hot & equal(wanted, indices.iota(DType::I64, {classes[k]}, axes_of({classes[k]})[0]).along(last + k, rank));
  }
  return hot.cast(DType::F32);
}

/// The mask covers the leading axes of x. Gives one row for each true element.
Array rows_where(Call& call, const Array& x, const Array& mask) {
  require_shape(mask, part(x.shape(), 0, mask.rank()), "the mask");
  const Array rows = x.reshape(joined({{element_count(mask.shape())}, part(x.shape(), mask.rank())}));
  return take(rows, positions_where(call.scope().integers, mask), 0);
}

/// The reverse: each true element takes the next row, and the others what `otherwise` has there.
Array spread_rows(const Array& rows, const Array& mask, const Array& otherwise) {
  const Array counted = mask.cast(DType::I64).reshape({element_count(mask.shape())});
  const Array next = (cumulate(Add, counted, 0, /*exclusive=*/true, /*reverse=*/false) * counted).reshape(mask.shape());
  const Array spread = take(rows, next, 0);
  return where(mask.along(0, spread.rank()), spread, otherwise);
}

Array bool_gather(Call& call) {
  const Array x = call[0], mask = ~equal(call[1], 0), rows = rows_where(call, x, mask);
  return rows.rank() > 1 ? to_matrix(rows, 1) : rows;
}

Array bool_scatter(Call& call) {
  const Array rows = call[0], mask = ~equal(call[1], 0);
  return spread_rows(rows, mask, call.input_count() > 2 ? call[2] : rows.like(0));
}

/// Whether each of [count, limits] lies below its limit.
Array below_limits(const Array& limits, const IndexExpr& count) {
  require_rank(limits, 1, "the list of lengths");
  return less(limits.iota(DType::I64, {count, 1}, axes_of({count, 1})[0]), limits);
}

Arrays pack_sequences(Call& call) {
  const Array x = call.flag("batch_first") ? call[0].move_axis(1, 0) : call[0];
  const Array running = below_limits(call.indices(1), x.size(0));
  return {rows_where(call, x, running), running.cast(DType::I64).sum({1}, /*keep_axes=*/false)};
}

/// nnabla pads with zeros, whatever the attribute `padding_value` says.
Arrays unpack_sequences(Call& call) {
  const Array rows = call[0], batch_sizes = call.indices(1);
  require_rank(batch_sizes, 1, "the list of batch sizes");
  const IndexExpr sequences = size_from(call.scope().integers, batch_sizes.reduce(Max, {0}), rows.size(0));
  const IndexExpr extra = max(call.integer("total_length") - batch_sizes.size(0), 0);
  const Array running = below_limits(pad(batch_sizes, {0}, {extra}), sequences);
  call.ignore({"padding_value"});
  const Array y = spread_rows(rows, running.transpose({1, 0}), rows.like(0));
  return {call.flag("batch_first") ? y.move_axis(1, 0) : y, running.cast(DType::I64).sum({1}, /*keep_axes=*/false)};
}

}  // namespace

Functions indexing_functions() {
  return {
      {"BoolGather", bool_gather},
      {"BoolScatter", bool_scatter},
      {"Embed", embed},
      {"Gather", gather},
      {"GatherNd", gather_at},
      {"OneHot", one_hot},
      {"PackPaddedSequence", pack_sequences},
      {"PadPackedSequence", unpack_sequences},
      {"ScatterAdd", scatter_add},
      {"ScatterNd", scatter_at},
  };
}

}  // namespace ingot::frontend::nnabla
