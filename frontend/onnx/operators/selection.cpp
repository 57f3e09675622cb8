// Operators that choose elements by their values.
#include "frontend/ops/selection.h"

#include "frontend/onnx/operator_table.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/suppression.h"

namespace ingot::frontend {
namespace {

Array flat(const Array& x) { return x.reshape({element_count(x.shape())}); }

/// Selections by one mask share their positions, and so are known to have one length.
Array positions_by(NodeContext& node, const Array& mask) {
  auto& [positions, region] = node.importer().selections[mask.value()];
  if (positions == nullptr || !node.builder().sees(*region)) {
    positions = positions_where(node.integers(), mask.cast(DType::Bool)).value();
    region = &node.builder().region();
  }
  return node.array(positions);
}

Arrays top_k(NodeContext& node) {
  const Array x = node.input(0);
  const int axis = node.axis(x.rank(), -1);
  const bool largest = node.opset() < 11 || node.flag("largest", true);
  if (node.opset() >= 11) node.ignore("sorted");  // Any order serves as unsorted.
  const Array k = node.opset() < 10 ? node.constant(Tensor::of_ints({node.integer("k")})) : node.input(1);
  if (node.importer().input_names.contains(k.value())) node.needs_constant(1);
  const IndexExpr count = size_from(node.integers(), k, x.size(axis));
  const Array positions = sorted_positions(largest ? ScalarOp::Max : ScalarOp::Min, x, axis, count);
  return {take_along(x, positions, axis), positions};
}

Array non_zero(NodeContext& node) { return coordinates_of(positions_by(node, node.input(0)), node.input(0).shape()); }

Array compress(NodeContext& node) {
  const Array x = node.input(0);
  const Array condition = node.input(1);
  require(condition.dtype() == DType::Bool && condition.rank() == 1, "the condition is ", *condition.value(),
          ", but must be a list of bools");
  const Array positions = positions_by(node, condition);
  const std::optional<int64_t> axis = node.attribute<int64_t>("axis");
  return axis ? take(x, positions, resolve_axis(*axis, x.rank())) : take(flat(x), positions, 0);
}

Arrays unique(NodeContext& node) {
  const std::optional<int64_t> given = node.attribute<int64_t>("axis");
  const Array x = given ? node.input(0) : flat(node.input(0));
  const int axis = resolve_axis(given.value_or(0), x.rank());
  const Distinct distinct = distinct_slices(node.integers(), x.move_axis(axis, 0), node.flag("sorted", true));
  return {take(x, distinct.first, axis), distinct.first, distinct.which, distinct.counts};
}

Array non_max_suppression(NodeContext& node) {
  const Array boxes = node.input(0);
  const Array scores = node.input(1);
  require_rank(scores, 3, "the score tensor");
  require_shape(boxes, {scores.size(0), scores.size(2), 4}, "the box tensor");
  const auto scalar = [&](int position, DType dtype) {
    return node.has_input(position) ? node.input(position).reshape({}) : node.constant(Tensor::scalar(dtype, 0));
  };
  Suppression limits{scalar(2, DType::I64), scalar(3, boxes.dtype())};
  if (node.has_input(4)) limits.score = scalar(4, scores.dtype());
  const auto [low, high] = corners_of(boxes, node.flag("center_point_box"));
  return suppress_overlaps(node.integers(), low, high, scores, limits);
}

}  // namespace

Operators selection_operators() {
  return {
      {"Compress", 9, compress}, {"NonMaxSuppression", 10, non_max_suppression},
      {"NonZero", 9, non_zero},  {"TopK", 1, top_k},
      {"Unique", 11, unique},
  };
}

}  // namespace ingot::frontend
