#include "frontend/ops/rearrange.h"

#include <algorithm>

#include "frontend/ops/size_checks.h"

namespace ingot::frontend {
namespace {

/// Where `position`, which may lie `overhang` beyond either end, is mirrored to.
IndexExpr reflect(const IndexExpr& position, const IndexExpr& size, const IndexExpr& overhang) {
  const IndexExpr last = size - 1;
  if (last == 0) return 0;
  // A single reflection needs no modulo.
  const IndexExpr folded =
      (last - overhang).range().lo >= 0 ? max(position, -position) : mod(position, max(2 * last, 1));
  return clamp(min(folded, 2 * last - folded), 0, last);
}

/// Cancels equal sizes first, which takes no division.
IndexExpr count_ratio(Shape whole, const Shape& divisor) {
  IndexExpr rest = 1;
  for (const IndexExpr& size : divisor) {
    const auto same = std::ranges::find(whole, size);
    if (same == whole.end()) {
      rest = rest * size;
    } else {
      whole.erase(same);
    }
  }
  const IndexExpr ratio = floor_div(element_count(whole), rest);
  return ratio * rest == element_count(whole) ? ratio : floor_div(element_count(whole), max(rest, 1));
}

}  // namespace

Interval slice_bound_range(const IndexExpr& size) { return {-size.range().hi - 1, size.range().hi}; }

AxisSlice slice_between(int axis, const IndexExpr& size, const IndexExpr& start, const IndexExpr& end, int64_t step) {
  require(step != 0, "a slice's step is zero");
  const int64_t longest = size.range().hi + 1;
  step = std::clamp(step, -longest, longest);
  const auto from_front = [&](const IndexExpr& bound) { return bound - max(min(bound, 0), -1) * size; };
  if (step > 0 && size.complexity() > 0 && start.is_constant() && end.is_constant()) {
    // The size is mentioned less often this way, or a chain of crops would triple its formula each time.
    const IndexExpr first = max(from_front(start), 0);
    return {axis, first, max(ceil_div(min(from_front(end), size) - first, step), 0), step};
  }
  if (step > 0) {
    const IndexExpr first = clamp(from_front(start), 0, size);
    return {axis, first, max(ceil_div(clamp(from_front(end), 0, size) - first, step), 0), step};
  }
  const IndexExpr first = min(max(from_front(start), 0), size - 1);
  return {axis, first, max(ceil_div(first - clamp(from_front(end), -1, size - 1), -step), 0), step};
}

Array slice(const Array& x, const std::vector<AxisSlice>& slices) {
  Shape shape = x.shape();
  for (const AxisSlice& each : slices) shape[each.axis] = each.length;
  Shape index = axes_of(shape);
  for (const AxisSlice& each : slices) index[each.axis] = each.start + index[each.axis] * each.step;
  return x.view(shape, {index});
}

Arrays split(const Array& x, int axis, const Shape& lengths) {
  IndexExpr total = 0;
  for (const IndexExpr& length : lengths) {
    require(check_at_most(x.builder(), 0, length), "a part has the negative size ", length);
    total = total + length;
  }
  require(check_equal(x.builder(), total, x.size(axis)), "parts of sizes ", join(lengths), " do not add up to ",
          x.size(axis));
  Arrays parts;
  IndexExpr start = 0;
  for (const IndexExpr& length : lengths) {
    parts.push_back(x.slice(axis, start, length));
    start = start + length;
  }
  return parts;
}

Array pad(const Array& x, const Shape& before, const Shape& after, PadMode mode, const std::optional<Tensor>& fill) {
  require(std::ssize(before) == x.rank() && std::ssize(after) == x.rank(), "the pads do not fit the axes of ",
          *x.value());
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape.push_back(before[axis] + x.size(axis) + after[axis]);
    require(check_at_most(x.builder(), 0, shape.back()), "the pads remove more than all of axis ", axis);
  }
  Access access{axes_of(shape)};
  for (int axis = 0; axis < x.rank(); ++axis) {
    IndexExpr& index = access.index[axis];
    const IndexExpr overhang = max(before[axis], after[axis]);
    if (mode == PadMode::Constant || overhang.range().hi <= 0) {
      index = index - before[axis];
      access.keep_within(index, x.size(axis));
      continue;
    }
    const IndexExpr cropped = max(-before[axis], 0);
    const IndexExpr kept = x.size(axis) - cropped - max(-after[axis], 0);
    require(check_at_most(x.builder(), 1, kept), "axis ", axis, " has no elements to pad with");
    const IndexExpr position = index - max(before[axis], 0);
    switch (mode) {
      case PadMode::Reflect: index = cropped + reflect(position, kept, overhang); break;
      case PadMode::Edge: index = cropped + clamp(position, 0, kept - 1); break;
      case PadMode::Symmetric:
        index = cropped + clamp(min(max(position, -1 - position), 2 * kept - 1 - position), 0, kept - 1);
        break;
      default: index = cropped + mod(position, kept);
    }
  }
  return x.view(shape, access, fill);
}

Array pad_with(const Array& x, const Shape& before, const Shape& after, const Array& fill) {
  const Array inside = x.with(x.builder().scalar(DType::Bool, 1)).broadcast(x.shape());
  return where(pad(inside, before, after), pad(x, before, after), fill.reshape({}));
}

Array reshape_inferring(const Array& x, Shape shape) {
  const std::string refusal = cat("cannot reshape ", *x.value(), " to [", join(shape), "]");
  const auto open = std::ranges::find(shape, IndexExpr(-1));
  const bool infers = open != shape.end();
  if (infers) *open = 1;
  for (const IndexExpr& size : shape) require(check_at_most(x.builder(), 0, size), refusal);
  if (infers) {
    require(element_count(shape) != 0, refusal);
    *open = count_ratio(x.shape(), shape);
  }
  require(check_equal(x.builder(), element_count(shape), element_count(x.shape())), refusal);
  return x.reshape(shape);
}

Array to_matrix(const Array& x, int axis) {
  return x.reshape({element_count(part(x.shape(), 0, axis)), element_count(part(x.shape(), axis))});
}

Array squeeze(const Array& x, const Ints& axes) {
  Shape with_ones = x.shape();
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) {
      shape.push_back(x.size(axis));
    } else {
      require(check_equal(x.builder(), x.size(axis), 1), "axis ", axis, " of ", *x.value(), " does not have size 1");
      with_ones[axis] = 1;
    }
  }
  return respelled(x, with_ones).reshape(shape);
}

Array tile(const Array& x, const Shape& repeats) {
  require(std::ssize(repeats) == x.rank(), "there are ", repeats.size(), " repeats for ", x.rank(), " axes");
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) shape.push_back(x.size(axis) * repeats[axis]);
  Shape index = axes_of(shape);
  for (int axis = 0; axis < x.rank(); ++axis) index[axis] = mod(index[axis], max(x.size(axis), 1));
  return x.view(shape, {index});
}

Array repeat(const Array& x, int axis, int64_t times, const IndexExpr& length) {
  require(times > 0 && ceil_div(length, times) == x.size(axis), *x.value(), " does not cover ", length,
          " positions of axis ", axis, " in blocks of ", times);
  if (times == 1) return x;
  const Shape shape = replaced(x.shape(), axis, length);
  const Shape index = axes_of(shape);
  return x.view(shape, {replaced(index, axis, floor_div(index[axis], times))});
}

Array depth_to_space(const Array& x, int64_t block, bool adjacent_channels) {
  require_rank(x, 4, "the input");
  require(block > 0, "the block size is ", block);
  const IndexExpr area = IndexExpr(block) * block;
  const IndexExpr depth = exact_div(x.size(1), area, "the number of channels");
  const Shape shape = {x.size(0), depth, x.size(2) * block, x.size(3) * block};
  const Shape i = axes_of(shape);
  const IndexExpr cell = mod(i[2], block) * block + mod(i[3], block);
  const IndexExpr channel = adjacent_channels ? i[1] * area + cell : cell * depth + i[1];
  return x.view(shape, {{i[0], channel, floor_div(i[2], block), floor_div(i[3], block)}});
}

Array space_to_depth(const Array& x, int64_t block, bool adjacent_channels) {
  require_rank(x, 4, "the input");
  const IndexExpr& depth = x.size(1);
  const Shape shape = {x.size(0), depth * block * block, checked_div(x.builder(), x.size(2), block, "the height"),
                       checked_div(x.builder(), x.size(3), block, "the width")};
  const Shape i = axes_of(shape);
  Shape cell = unflatten(i[1], adjacent_channels ? Shape{depth, block, block} : Shape{block, block, depth});
  if (adjacent_channels) cell = {cell[1], cell[2], cell[0]};
  return x.view(shape, {{i[0], cell[2], i[2] * block + cell[0], i[3] * block + cell[1]}});
}

IndexExpr exact_div(const IndexExpr& size, const IndexExpr& divisor, const char* what) {
  require(divisor.range().lo > 0 && mod(size, divisor) == 0, what, ", ", size, ", is not a multiple of ", divisor);
  return floor_div(size, divisor);
}

}  // namespace ingot::frontend
