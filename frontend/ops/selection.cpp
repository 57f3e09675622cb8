#include "frontend/ops/selection.h"

#include "frontend/ops/activations.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/rearrange.h"

namespace ingot::frontend {
namespace {

using enum ScalarOp;

/// `length` zeros, into which each update is combined at its position.
Array scattered(ScalarOp op, const IndexExpr& length, const Array& positions, const Array& updates) {
  const Value zeros = updates.like(0).broadcast({length}).value();
  return updates.with(
      updates.builder().scatter(op, zeros, updates.value(), {positions.value()}, {length}, {subscripts_of({length})}));
}

Array running_count(const Array& mask) { return cumulate(Add, mask.cast(DType::I64), 0, false, false); }

/// Sorts by each column in turn, from the last. The sort is stable, so the first column counts most.
Array lexicographic_order(const Array& rows) {
  const IndexExpr& count = rows.size(0);
  const IndexExpr& columns = rows.size(1);
  if (columns == 1) return sorted_positions(Min, rows.pick(1, 0), 0, count);
  const auto by_column = [&](const IndexExpr& trip, const Values& carried) {
    const Array order = rows.with(carried[0]);
    const Array keys = take(rows.pick(1, columns - 1 - trip), order, 0);
    return Values{take(order, sorted_positions(Min, keys, 0, count), 0).value()};
  };
  return rows.with(rows.builder().loop(columns, {rows.positions(0).reshape({count}).value()}, by_column)[0]);
}

/// Whether each row is the first, or differs from the one before it.
Array starts_run(const Array& rows) {
  const Shape i = axes_of(rows.shape());
  const Array before = rows.view(rows.shape(), {{max(i[0] - 1, 0), i[1]}});
  Array same = equal(rows, before);
  if (is_float(rows.dtype())) same = same | (is_nan(rows) & is_nan(before));
  const Array differs = ~same.reduce(Min, {1}, false);
  return differs | equal(differs.positions(0), 0);
}

}  // namespace

Array sorted_positions(ScalarOp first, const Array& x, int axis, const IndexExpr& count) {
  const int last = x.rank() - 1;
  return x.with(x.builder().sort(first, x.move_axis(axis, last).value(), count)).move_axis(last, axis);
}

IndexExpr size_from(Integers& integers, const Array& size, const IndexExpr& most) {
  require(element_count(size.shape()) == 1, "a size is one integer, not ", *size.value());
  Builder& builder = size.builder();
  const std::optional<Shape> known = integers.known(size.value());
  const Interval range = {0, most.range().hi};
  IndexExpr value = known ? known->front() : builder.symbol(size.value(), range);
  require(value.range().hi >= 0 && !at_most(most + 1, value), "the size ", value, " is not from 0 to ", most);
  if (at_most(0, value) && at_most(value, most)) return value;
  builder.symbol(builder.iota(DType::I64, {}, min(value, most - value)), range);
  return clamp(value, 0, most);
}

Array positions_where(Integers& integers, const Array& mask) {
  const IndexExpr length = element_count(mask.shape());
  if (length == 0) return mask.iota(DType::I64, {0}, 0);
  const Array flat = mask.reshape({length});
  const IndexExpr kept = size_from(integers, flat.cast(DType::I64).sum({0}), length);
  // What is left out lands in a spare slot at the end.
  const Array rank = running_count(flat) - 1;
  const Array slots = where(flat, rank, number_like(rank, length));
  return scattered(Replace, length + 1, slots, flat.positions(0)).slice(0, 0, kept);
}

Array coordinates_of(const Array& positions, const Shape& shape) {
  if (shape.empty()) return positions.unsqueeze(0).slice(0, 0, 0);
  Arrays rows;
  Array rest = positions;
  for (size_t axis = shape.size() - 1; axis > 0; --axis) {
    const Array size = number_like(rest, shape[axis]);
    const Array quotient = rest / size;
    rows.insert(rows.begin(), rest - quotient * size);
    rest = quotient;
  }
  rows.insert(rows.begin(), rest);
  return stack(rows, 0);
}

Distinct distinct_slices(Integers& integers, const Array& x, bool sorted) {
  const IndexExpr& length = x.size(0);
  if (length == 0) {
    const Array none = x.iota(DType::I64, {0}, 0);
    return {none, none, none};
  }
  const Array rows = to_matrix(x, 1);
  const Array order = lexicographic_order(rows);
  const Array starts = starts_run(take(rows, order, 0));
  Array first = take(order, positions_where(integers, starts), 0);
  Array which = scattered(Replace, length, order, running_count(starts) - 1);
  const IndexExpr count = first.size(0);
  if (!sorted) {
    const Array by_occurrence = sorted_positions(Min, first, 0, count);
    which = take(scattered(Replace, count, by_occurrence, first.positions(0)), which, 0);
    first = take(first, by_occurrence, 0);
  }
  return {first, which, scattered(Add, count, which, which.like(1).broadcast({length}))};
}

}  // namespace ingot::frontend
