#include "frontend/ops/suppression.h"

#include "frontend/ops/activations.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/selection.h"

namespace ingot::frontend {
namespace {

using enum ScalarOp;

Array with_areas(const Array& low, const Array& high) { return concat({low, high, (high - low).reduce(Mul, {2})}, 2); }

/// A box is five numbers along the first axis: its low corner, its high corner and its area.
Array intersection_over_union(const Array& a, const Array& b) {
  const auto side = [&](int axis) {
    return relu(minimum(a.pick(0, 2 + axis), b.pick(0, 2 + axis)) - maximum(a.pick(0, axis), b.pick(0, axis)));
  };
  const Array height = side(0);
  const Array intersection = height * side(1);
  const Array first_area = a.pick(0, 4);
  return intersection / (first_area + b.pick(0, 4) - intersection);
}

/// The boxes that score high enough, best first.
Array candidates(Integers& integers, const Array& scores, const std::optional<Array>& threshold) {
  if (!threshold) return sorted_positions(Max, scores, 0, scores.size(0));
  const Array passes = less(*threshold, scores);
  const IndexExpr count = size_from(integers, passes.cast(DType::I64).sum({0}), scores.size(0));
  return sorted_positions(Max, where(passes, scores, -kInfinity), 0, count);
}

/// Gives how many boxes were chosen, and those in `slots` slots. Each choice takes one pass over the candidates.
Values choose_greedily(const Array& boxes, const Array& order, const IndexExpr& slots, const Suppression& limits) {
  const Array ranked = take(boxes, order, 1);
  // A candidate holds its own rank until it is out, so that the smallest is the next choice.
  const Array ranks = order.positions(0, DType::I32);
  const Array out = number_like(ranks, order.size(0));
  const auto goes_on = [&](const Array& next, const Array& made) {
    return less(next, out) & less(made, limits.most_per_class);
  };
  const auto choose = [&](const IndexExpr& trip, const Values& carried) {
    const Array chosen = order.with(carried[2]);
    const Array before = order.with(carried[3]);
    const Array overlaps = less(limits.overlap, intersection_over_union(take(ranked, chosen, 1), ranked));
    const Array left = where(overlaps | equal(before, chosen), out, before);
    const Array next = left.reduce(Min, {0}, false);
    const Array made = order.iota(DType::I64, {}, trip + 1);
    return values_of({goes_on(next, made), made, next, left, take(order, chosen, 0)});
  };
  const Arrays initial = {goes_on(ranks.like(0), order.like(0)), order.like(0), ranks.like(0), ranks};
  const Values results = order.builder().loop(slots, values_of(initial), choose, /*conditional=*/true);
  return {results[1], results[4]};
}

}  // namespace

std::pair<Array, Array> corners_of(const Array& boxes, bool centred) {
  const Array first = boxes.slice(2, 0, 2), second = boxes.slice(2, 2, 2);
  if (centred) return {first - second / 2, first + second / 2};
  return {minimum(first, second), maximum(first, second)};
}

Array pairwise_overlaps(const Array& low, const Array& high) {
  const Array boxes = with_areas(low, high).move_axis(2, 0), rows = boxes.unsqueeze(3);
  return intersection_over_union(rows, boxes.unsqueeze(2));
}

Array suppress_overlaps(Integers& integers, const Array& low, const Array& high, const Array& scores,
                        const Suppression& limits) {
  require(at_most(scores.size(2), std::numeric_limits<int32_t>::max()), "there are too many boxes");
  const Shape groups = part(scores.shape(), 0, 2);
  IndexExpr slots = scores.size(2);
  if (const auto most = integers.known(limits.most_per_class.value())) slots = clamp(most->front(), 0, slots);
  if (element_count(groups) * slots == 0) return scores.iota(DType::I64, {0, 3}, 0);

  const Array boxes = with_areas(low, high).transpose({0, 2, 1});
  Builder& builder = scores.builder();
  const Arrays results = scores.with(builder.loop(groups[0], {}, [&](const IndexExpr& sample, const Values&) {
    return builder.loop(groups[1], {}, [&](const IndexExpr& kind, const Values&) {
      const Array order = candidates(integers, scores.pick(0, sample).pick(0, kind), limits.score);
      return choose_greedily(boxes.pick(0, sample), order, slots, limits);
    });
  }));

  const Array& chosen = results[1];
  const Array filled = positions_where(integers, less(chosen.positions(2), results[0].unsqueeze(2)));
  const Array box = take(chosen.reshape({element_count(chosen.shape())}), filled, 0);
  return concat({coordinates_of(filled, chosen.shape()).slice(0, 0, 2), box.unsqueeze(0)}, 0).transpose({1, 0});
}

}  // namespace ingot::frontend
