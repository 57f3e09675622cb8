// Reductions, and functions that choose elements by their values.
#include <algorithm>
#include <cmath>

#include "frontend/nnabla/function_table.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/selection.h"
#include "frontend/ops/suppression.h"

namespace ingot::frontend::nnabla {
namespace {

using enum ScalarOp;

Function reduction(ScalarOp op) {
  return [=](Call& call) { return call[0].reduce(op, call.axes(), call.flag("keep_dims")); };
}

Function running(ScalarOp op) {
  return [=](Call& call) { return cumulate(op, call[0], call.axis(), call.flag("exclusive"), call.flag("reverse")); };
}

Arrays values_or_positions(Call& call, const Array& values, const std::function<Array()>& positions) {
  const bool both = call.flag("with_index");
  if (call.flag("only_index")) return {positions()};
  return both ? Arrays{values, positions()} : Arrays{values};
}

/// A position counts through all the reduced axes, in row-major order.
Function extreme(ScalarOp op) {
  return [=](Call& call) {
    const Array values = reduction(op)(call)[0];
    return values_or_positions(call, values, [&] {
      Ints axes = call.axes();
      std::ranges::sort(axes);
      Array x = call[0];
      for (int k = 0; k < std::ssize(axes); ++k) x = x.move_axis(static_cast<int>(axes[k]) - k, x.rank() - 1);
      return arg_extreme(op, to_matrix(x, x.rank() - static_cast<int>(axes.size())), 1).reshape(values.shape());
    });
  };
}

Array flat(const Array& x) { return x.reshape({element_count(x.shape())}); }

Arrays sort(Call& call) {
  const Array x = call[0];
  const int axis = call.axis();
  const Array positions = sorted_positions(call.flag("reverse") ? Max : Min, x, axis, x.size(axis));
  return values_or_positions(call, take_along(x, positions, axis), [&] { return positions; });
}

/// Unless it reduces, the chosen elements stay where they are, among zeros.
Arrays top_k(Call& call) {
  const Array x = call[0];
  const int base = call.axis("base_axis");
  const Array rows = to_matrix(x, base);
  const int64_t k = call.count("k", 0);
  require(at_most(k, rows.size(1)), "k is ", k, ", but there are ", rows.size(1), " elements");
  const Array positions =
      sorted_positions(call.flag("largest") ? Max : Min, call.flag("abs") ? rows.map(Abs) : rows, 1, k);
  const Array values = take_along(rows, positions, 1);
  if (!call.flag("reduce"))
    return {scatter_along(Replace, x.like(0).broadcast(rows.shape()), positions, values, 1).reshape(x.shape())};
  const Shape shape = joined({part(x.shape(), 0, base), {k}});
  return values_or_positions(call, values.reshape(shape), [&] { return positions.reshape(shape); });
}

Array search_sorted(Call& call) {
  const Array sorted = call[0], values = call[1];
  require(sorted.rank() > 0, "the sequence has no axis");
  require_shape(values, replaced(sorted.shape(), -1, values.size(-1)), "the list of values");
  const int last = values.rank();
  const Array row = sorted.unsqueeze(last - 1);
  return combine(call.flag("right") ? LessEqual : Less, row, values.unsqueeze(last))
      .cast(DType::I32)
      .sum({last}, false);
}

Array non_zero(Call& call) {
  const Array x = call[0];
  return coordinates_of(positions_where(call.scope().integers, ~equal(x, 0)), x.shape());
}

Arrays unique(Call& call) {
  const Array x = call.flag("flatten") ? flat(call[0]) : call[0];
  const int64_t given = call.integer("axis");
  const int axis = call.flag("flatten") ? 0 : resolve_axis(given, x.rank());
  const Distinct distinct = distinct_slices(call.scope().integers, x.move_axis(axis, 0), call.flag("sorted"));
  Arrays results = {take(x, distinct.first, axis)};
  if (call.flag("with_index")) results.push_back(distinct.first);
  if (call.flag("with_inverse")) results.push_back(distinct.which);
  if (call.flag("with_counts")) results.push_back(distinct.counts);
  return results;
}

Array non_max_suppression(Call& call) {
  const Array boxes = call[0], scores = call[1];
  require_rank(scores, 3, "the score tensor");
  require_shape(boxes, {scores.size(0), scores.size(2), 4}, "the box tensor");
  const auto [low, high] = corners_of(boxes, call.flag("center_point_box"));
  // A score at the threshold passes.
  const float below = std::nextafter(static_cast<float>(call.real("score_threshold")), -HUGE_VALF);
  const Suppression limits{call.scalar(call.real("max_output_boxes_per_class"), DType::I64),
                           call.scalar(call.real("iou_threshold")), call.scalar(below)};
  return suppress_overlaps(call.scope().integers, low, high, scores, limits);
}

/// Whether each of [batch, boxes, classes] is chosen.
Array chosen_per_class(Call& call, const Array& low, const Array& high, const Array& scores) {
  const Array by_class = scores.transpose({0, 2, 1});
  const Suppression limits{scores.iota(DType::I64, {}, scores.size(1)), call.scalar(call.real("nms")), scores.like(0)};
  const Array chosen = suppress_overlaps(call.scope().integers, low, high, by_class, limits);
  const Array none = call.scalar(0, DType::Bool).broadcast(by_class.shape());
  return scatter_nd(Replace, none, chosen, none.like(1).broadcast({chosen.size(0)})).transpose({0, 2, 1});
}

/// Whether each of [batch, boxes, 1] overlaps a likelier box, even one that is suppressed itself.
Array is_overshadowed(Call& call, const Array& low, const Array& high, const Array& objectness) {
  const Array other = objectness.transpose({0, 2, 1}), place = objectness.positions(1);
  const Array earlier = less(other.positions(2), place), tied = equal(objectness, other) & earlier;
  const Array likelier = less(objectness, other) | tied;
  return (likelier & less(call.real("nms"), pairwise_overlaps(low, high))).reduce(Max, {2});
}

/// Each box is its centre, its sides, its objectness and a probability for each class.
Array detect(Call& call) {
  const Array x = call[0];
  require(x.rank() == 3 && at_most(6, x.size(2)), "the input is ", *x.value(),
          ", but must be [batch, boxes, 5 + classes]");
  require(call.real("thresh") >= 0, "the threshold is negative");
  const auto passing = [&](const Array& score) { return where(less(score, call.real("thresh")), 0, score); };
  const Array boxes = x.slice(2, 0, 4), objectness = passing(x.slice(2, 4, 1));
  const Array scores = passing(objectness * x.slice(2, 5, x.size(2) - 5));
  const auto [low, high] = corners_of(boxes, /*centred=*/true);
  if (call.flag("nms_per_class"))
    return concat({boxes, objectness, where(chosen_per_class(call, low, high, scores), scores, 0)}, 2);
  const Array out = is_overshadowed(call, low, high, objectness);
  return concat({boxes, where(out, 0, objectness), where(out, 0, scores)}, 2);
}

}  // namespace

Functions reduction_functions() {
  return {
      {"CumProd", running(Mul)},
      {"CumSum", running(Add)},
      {"Max", extreme(Max)},
      {"Mean", [](Call& call) { return call[0].mean(call.axes(), call.flag("keep_dims")); }},
      {"Min", extreme(Min)},
      {"NmsDetection2d", detect},
      {"NonZero", non_zero},
      {"ONNXNonMaxSuppression", non_max_suppression},
      {"Prod", reduction(Mul)},
      {"ReduceMean", [](Call& call) { return flat(call[0]).mean({0}, false); }},
      {"ReduceSum", [](Call& call) { return flat(call[0]).sum({0}, false); }},
      {"SearchSorted", search_sorted},
      {"Sort", sort},
      {"Sum", reduction(Add)},
      {"TopKData", top_k},
      {"Unique", unique},
  };
}

}  // namespace ingot::frontend::nnabla
