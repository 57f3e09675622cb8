// Operators that read or write at positions that a tensor gives, and those that give positions.
#include "frontend/ops/indexing.h"

#include "frontend/ops/selection.h"
#include "frontend/ops/size_checks.h"
#include "frontend/tflite/operator_table.h"

namespace ingot::frontend::tflite {
namespace {

using enum ScalarOp;

Results gather(const Call& call) {
  const auto& o = call.options<flat::Gather>();
  const int batch_axes = o.batch_axes() < 0 ? o.batch_axes() + call[1].rank() : o.batch_axes();
  return take(call[0], call[1], resolve_axis(o.axis(), call[0].rank()), batch_axes);
}

/// Only the rows that are asked for are dequantized.
Results embedding_lookup(const Call& call) {
  const TensorDef& table = call.input(1);
  if (!table.is_quantized() || !is_float(call.output().dtype))
    return take(call[1], call[0], 0).cast(call.output().dtype);
  const Array codes = call.weight_codes(1);
  if (table.scales.size() == 1 || table.scaled_axis != 0) return call.real(1, take(codes, call[0], 0));
  const Array scales = call.row_scales(1).pick(1, 0).along(0, codes.rank());
  return take(codes, call[0], 0).cast(DType::F32) * take(scales, call[0], 0);
}

Results scatter_nd_operator(const Call& call) {
  const Array updates = call[1];
  return scatter_nd(updates.dtype() == DType::Bool ? Max : Add, updates.like(0).broadcast(call.sizes(2)), call[0],
                    updates);
}

Results sparse_to_dense(const Call& call) {
  const Array indices = call[0].rank() == 2 ? call[0] : call[0].reshape({element_count(call[0].shape()), 1});
  return scatter_nd(Replace, call[3].reshape({}).broadcast(call.sizes(1)), indices,
                    call[2].broadcast({indices.size(0)}));
}

/// The start is moved so that the update fits.
Results dynamic_update_slice(const Call& call) {
  const Array x = call[0], update = call[1];
  require_rank(update, x.rank(), "the update");
  require_shape(call[2], {x.rank()}, "the start");
  Shape extents;
  Values starts;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const IndexExpr room = x.size(axis) - update.size(axis);
    require(check_at_most(call.builder(), 0, room), "the update is larger than ", *x.value());
    extents.push_back(room + 1);
    starts.push_back(clip(call[2].pick(0, axis), 0, number_like(call[2], room)).value());
  }
  Access access{axes_of(update.shape())};
  for (int axis = 0; axis < x.rank(); ++axis) access.index[axis] = access.index[axis] + subscripts_of(extents)[axis];
  return x.with(call.builder().scatter(Replace, x.value(), update.value(), starts, extents, access));
}

Results one_hot(const Call& call) {
  const int axis = resolve_axis(call.options<flat::OneHot>().axis(), call[0].rank() + 1);
  const Array indices = call[0].unsqueeze(axis);
  const Shape line = replaced(Shape(indices.rank(), 1), axis, call.integer(1));
  return where(equal(indices, indices.iota(indices.dtype(), line, axes_of(line)[axis])), call[2].reshape({}),
               call[3].reshape({}));
}

Results reverse_sequence(const Call& call) {
  const auto& o = call.options<flat::ReverseSequence>();
  const Array x = call[0];
  const int time = resolve_axis(o.time_axis(), x.rank()), batch = resolve_axis(o.batch_axis(), x.rank());
  require_shape(call[1], {x.size(batch)}, "the lengths");
  const Array lengths = call[1].along(batch, x.rank()), steps = x.positions(time, lengths.dtype());
  return take_along(x, where(less(steps, lengths), lengths - 1 - steps, steps).broadcast(x.shape()), time);
}

Results top_k(const Call& call) {
  const Array x = call[0];
  const int axis = resolve_axis(-1, x.rank());
  const Array positions = sorted_positions(Max, x, axis, size_from(call.importer.integers, call[1], x.size(axis)));
  return Arrays{take_along(x, positions, axis), positions.cast(call.output(1).dtype)};
}

Results where_true(const Call& call) {
  const Array positions = positions_where(call.importer.integers, call[0].cast(DType::Bool));
  return coordinates_of(positions, call[0].shape()).transpose({1, 0});
}

}  // namespace

Operators indexing_operators() {
  return {
      {"DYNAMIC_UPDATE_SLICE", dynamic_update_slice},
      {"EMBEDDING_LOOKUP", embedding_lookup},
      {"GATHER", gather},
      {"GATHER_ND", [](const Call& call) { return gather_nd(call[0], call[1], 0); }},
      {"ONE_HOT", one_hot},
      {"REVERSE_SEQUENCE", reverse_sequence},
      {"SCATTER_ND", scatter_nd_operator},
      {"SPARSE_TO_DENSE", sparse_to_dense},
      {"TOPK_V2", top_k},
      {"WHERE", where_true},
  };
}

}  // namespace ingot::frontend::tflite
