// Operators that read or write at positions which a tensor gives.
#include "frontend/ops/indexing.h"

#include <array>

#include "frontend/onnx/operator_table.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/size_checks.h"

namespace ingot::frontend {
namespace {

Array gather(NodeContext& node) {
  const Array x = node.input(0);
  const Array indices = node.input(1);
  const int axis = node.axis(x.rank(), 0);
  const IndexExpr& size = x.size(axis);
  const auto known = element_count(indices.shape()) == 1 ? node.integers().known(indices.value()) : std::nullopt;
  if (known) {
    const IndexExpr position = known->front().range().hi < 0 ? known->front() + size : known->front();
    const bool inside = position.range().lo >= 0 && (size - position).range().lo > 0;
    require(inside || !position.is_constant() || !size.is_constant(), "index ", known->front(),
            " is out of range for axis ", axis, " of ", *x.value());
    if (inside) {
      const Shape shape = joined({part(x.shape(), 0, axis), indices.shape(), part(x.shape(), axis + 1)});
      const Shape i = axes_of(shape);
      return x.view(shape, {joined({part(i, 0, axis), {position}, part(i, axis + indices.rank())})});
    }
  }
  return take(x, wrap_negative(indices, size), axis);
}

Array gather_elements(NodeContext& node) {
  const Array x = node.input(0);
  const int axis = node.axis(x.rank(), 0);
  return take_along(x, wrap_negative(node.input(1), x.size(axis)), axis);
}

Array onnx_gather_nd(NodeContext& node) {
  const Array x = node.input(0);
  return gather_nd(x, node.input(1), node.opset() >= 12 ? resolve_axis(node.integer("batch_dims", 0), x.rank()) : 0);
}

ScalarOp scatter_reduction(NodeContext& node) {
  using enum ScalarOp;
  if (node.opset() < 16) return Replace;
  const ScalarOp op =
      std::array{Replace, Add, Mul, Max, Min}[node.choice("reduction", {"none", "add", "mul", "max", "min"})];
  if (node.input(0).dtype() != DType::Bool) return op;
  if (op == Add) return Max;
  return op == Mul ? Min : op;
}

using Scatter = std::function<Array(ScalarOp, const Array& x, const Array& updates)>;

Array scatter_reducing(NodeContext& node, const Scatter& scatter) {
  const Array x = node.input(0);
  const Array updates = node.input(2);
  if (node.opset() < 29 || node.text("reduction", "") != "mean") return scatter(scatter_reduction(node), x, updates);
  require(x.dtype() != DType::Bool, "bools have no mean");
  const auto total = [&](const Array& start, const Array& terms) { return scatter(ScalarOp::Add, start, terms); };
  const DType wide = is_float(x.dtype()) ? DType::F64 : x.dtype() == DType::U64 ? DType::U64 : DType::I64;
  const Array one = x.like(1).cast(wide);
  const Array counts = total(one.broadcast(x.shape()), one.broadcast(updates.shape()));
  const Array sums = total(x.cast(wide), updates.cast(wide));
  return ((is_float(wide) ? sums : sums - combine(ScalarOp::Mod, sums, counts)) / counts).cast(x.dtype());
}

Array scatter_elements(NodeContext& node) {
  return scatter_reducing(node, [&](ScalarOp op, const Array& x, const Array& updates) {
    return scatter_along(op, x, node.input(1), updates, node.axis(x.rank(), 0));
  });
}

Array onnx_scatter_nd(NodeContext& node) {
  return scatter_reducing(node, [&](ScalarOp op, const Array& x, const Array& updates) {
    return scatter_nd(op, x, node.input(1), updates);
  });
}

Array tensor_scatter(NodeContext& node) {
  const Array cache = node.input(0);
  const Array update = node.input(1);
  const int axis = node.axis(cache.rank(), -2);
  require(axis > 0, "the axis cannot be the batch axis");
  require_shape(update, replaced(cache.shape(), axis, update.size(axis)), "the update");
  Array positions = update.positions(axis);
  if (node.has_input(2)) positions = positions + node.input(2).along(0, cache.rank());
  if (node.choice("mode", {"linear", "circular"}) == 1) {
    positions = combine(ScalarOp::Mod, positions, number_like(positions, cache.size(axis)));
  }
  return scatter_along(ScalarOp::Replace, cache, positions.broadcast(update.shape()), update, axis);
}

Array one_hot(NodeContext& node) {
  const Array indices = node.input(0).cast(DType::I64);
  const Shape depth = {is_float(node.input(1).dtype()) ? node.int_input(1) : node.index_input(1)};
  const Array values = node.input(2);
  require_shape(values, {2}, "the pair of values");
  const int rank = indices.rank() + 1;
  const int axis = node.axis(rank, -1);
  const Array classes = indices.iota(DType::I64, depth, axes_of(depth)[0]).along(axis, rank);
  const Array hot = equal(wrap_negative(indices, depth[0]).unsqueeze(axis), classes);
  return where(hot, values.pick(0, 1), values.pick(0, 0));
}

Array trilu(NodeContext& node) {
  const Array diagonal = node.has_input(1) ? node.input(1).reshape({}) : node.constant(Tensor::scalar(DType::I64, 0));
  return triangle(node.input(0), diagonal, node.flag("upper", true));
}

Array reverse_sequence(NodeContext& node) {
  const Array x = node.input(0);
  const int batch = resolve_axis(node.integer("batch_axis", 1), x.rank());
  const int time = resolve_axis(node.integer("time_axis", 0), x.rank());
  require(batch + time == 1, "the batch and time axes must be the first two");
  require_shape(node.input(1), {x.size(batch)}, "the list of lengths");
  check_lengths(node.input(1), x.size(time));
  const Array lengths = node.input(1).along(batch, x.rank());
  const Array step = x.positions(time);
  return take_along(x, where(less(step, lengths), lengths - 1 - step, step).broadcast(x.shape()), time);
}

}  // namespace

Operators indexing_operators() {
  return {
      {"Gather", 1, gather},
      {"GatherElements", 11, gather_elements},
      {"GatherND", 11, onnx_gather_nd},
      {"OneHot", 9, one_hot},
      {"ReverseSequence", 10, reverse_sequence},
      {"Scatter", 9, scatter_elements},
      {"ScatterElements", 11, scatter_elements},
      {"ScatterND", 11, onnx_scatter_nd},
      {"TensorScatter", 24, tensor_scatter},
      {"Trilu", 14, trilu},
  };
}

}  // namespace ingot::frontend
