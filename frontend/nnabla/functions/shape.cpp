// Tensors made from nothing, and functions that only move elements.
#include <algorithm>

#include "frontend/nnabla/function_table.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/tables.h"
#include "ir/limits.h"

namespace ingot::frontend::nnabla {
namespace {

/// A list that covers the last axes of x, filled up to cover them all.
Ints for_all_axes(const Array& x, Ints list, int64_t filler) {
  require(std::ssize(list) <= x.rank(), "it has ", list.size(), " entries for the axes of ", *x.value());
  list.insert(list.begin(), x.rank() - list.size(), filler);
  return list;
}

/// nnabla adds the step again and again, and the roundings decide the length too.
Array arange(Call& call) {
  const auto stop = static_cast<float>(call.real("stop")), step = static_cast<float>(call.real("step", 1));
  Reals numbers;
  auto number = static_cast<float>(call.real("start"));
  while (step < 0 ? number > stop : number < stop) {
    require(std::ssize(numbers) < kMaxListLength, "the range has more than ", kMaxListLength, " elements");
    numbers.push_back(std::exchange(number, number + step));
  }
  return table_like(call.scalar(0), {std::ssize(numbers)}, numbers);
}

Array linspace(Call& call) {
  const int64_t count = call.integer("num");
  require(count >= 0, "attribute 'num' is negative");
  const double start = call.real("start"), span = call.real("stop") - start;
  const Array i = call.scalar(0).iota(DType::F64, {count}, axes_of({count})[0]);
  return (i * (span / static_cast<double>(std::max<int64_t>(count - 1, 1))) + start).cast(DType::F32);
}

Array shape_of(Call& call) {
  const Array x = call.stored(0);
  const auto bound = [&](int64_t axis) {
    return static_cast<int>(std::min<int64_t>(axis < 0 ? axis + x.rank() : axis, x.rank()));
  };
  const Shape sizes = part(x.shape(), bound(call.integer("start")), bound(call.integer("end", x.rank())));
  return x.with(x.builder().index_tensor(sizes));
}

/// A leading -1 is the batch size. Early versions of Neural Network Console leave that axis out of the attribute.
Array reshape(Call& call) {
  const Array x = call.stored(0);
  Shape shape = to_shape(call.ints("shape"));
  const Ints& stated = call.stated_shape();
  if (stated.size() == shape.size() + 1 && stated[0] < 0) shape.insert(shape.begin(), -1);
  if (std::ranges::count(shape, IndexExpr(-1)) > 1 && shape[0] == -1) shape[0] = call.scope().batch;
  return reshape_inferring(x, shape);
}

Array broadcast_to(Call& call) {
  const Array model = call.stored(0), x = call[1];
  const int64_t axis = call.integer("axis");
  return (axis < 0 ? x : x.along(call.axis(), model.rank())).broadcast(model.shape());
}

Array concatenate(Call& call) { return concat(call.inputs(), call.axis()); }

Array stack_inputs(Call& call) {
  const Arrays parts = call.inputs();
  return stack(parts, resolve_axis(call.integer("axis"), parts[0].rank() + 1));
}

Arrays unstack(Call& call) {
  const Array x = call.stored(0);
  const int axis = call.axis();
  require_shape(x, replaced(x.shape(), axis, call.output_count()), "for its outputs, the input");
  Arrays parts;
  for (int position = 0; position < call.output_count(); ++position) parts.push_back(x.pick(axis, position));
  return parts;
}

/// nnabla saves a slice of the whole batch with that batch's size as its end, and with -1 in its result's shape.
bool spans_batch(Call& call, int axis, int64_t start, int64_t stop) {
  const Ints& stated = call.stated_shape();
  return axis < std::ssize(stated) && stated[axis] < 0 && call.stored(0).size(axis) == call.scope().batch &&
         start == 0 && stop == call.scope().network.batch_size;
}

Array take_slice(Call& call) {
  constexpr int64_t kNone = INT32_MAX;
  const Array x = call.stored(0);
  const Ints starts = for_all_axes(x, call.ints("start"), kNone), stops = for_all_axes(x, call.ints("stop"), kNone);
  const Ints steps = for_all_axes(x, call.ints("step"), kNone);
  std::vector<AxisSlice> slices;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t step = steps[axis] == kNone ? 1 : steps[axis];
    if (step == 1 && spans_batch(call, axis, starts[axis], stops[axis])) {
      if (!at_most(x.size(axis), stops[axis])) call.note_whole_batch();
      continue;
    }
    const Interval ends = slice_bound_range(x.size(axis));
    const auto bound = [&](int64_t given, bool is_low) {
      return given == kNone && is_low ? ends.lo : std::clamp(given, ends.lo, ends.hi);
    };
    slices.push_back(
        slice_between(axis, x.size(axis), bound(starts[axis], step > 0), bound(stops[axis], step < 0), step));
  }
  return slice(x, slices);
}

Array pad_last_axes(Call& call) {
  const Array x = call[0];
  const size_t axes = call.ints("pad_width").size() / 2;
  const Ints amounts = call.per_axis("pad_width", 2 * axes, 0);
  Ints before, after;
  for (size_t axis = 0; axis < axes; ++axis) {
    before.push_back(amounts[2 * axis]);
    after.push_back(amounts[2 * axis + 1]);
  }
  return pad(x, to_shape(for_all_axes(x, before, 0)), to_shape(for_all_axes(x, after, 0)),
             call.choice<PadMode>("mode", {"constant", "reflect", "repeat"}),
             Tensor::scalar(DType::F32, call.real("constant_value")));
}

Array transpose(Call& call) {
  const Array x = call.stored(0);
  require(std::ssize(call.axes()) == x.rank(), "the axes are not those of ", *x.value());
  return x.transpose(call.axes());
}

Array tile_input(Call& call) {
  const Ints repeats = call.per_axis("reps", call.ints("reps").size(), 1);
  Array x = call.stored(0);
  while (x.rank() < std::ssize(repeats)) x = x.unsqueeze(0);
  return tile(x, to_shape(for_all_axes(x, repeats, 1)));
}

Array flip(Call& call) {
  Array x = call.stored(0);
  for (const int64_t axis : call.axes()) x = x.flip(static_cast<int>(axis));
  return x;
}

/// What moves in from outside is the nearest element, or a mirror image.
Array shift(Call& call) {
  const Array x = call.stored(0);
  const Ints shifts = for_all_axes(x, call.ints("shifts"), 0);
  const bool reflects = call.choice("border_mode", {"nearest", "reflect"}) == 1;
  Shape index = axes_of(x.shape());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (shifts[axis] == 0) continue;
    const IndexExpr &size = x.size(axis), from = index[axis] - shifts[axis], period = max(2 * size, 1);
    const IndexExpr folded = mod(max(from + period, -from - period), period);
    index[axis] = clamp(reflects ? min(folded, period - 1 - folded) : from, 0, size - 1);
  }
  return x.view(x.shape(), {index});
}

Array diagonal_matrix(Call& call) {
  const Array x = call[0];
  const Shape shape = joined({x.shape(), {x.size(-1)}}), i = axes_of(shape);
  Access access{part(i, 0, x.rank())};
  access.keep_within(i[x.rank()] - i[x.rank() - 1], 1);
  return x.view(shape, access);
}

Array diagonal_of(Call& call) {
  const Array x = call[0];
  require(x.size(-1) == x.size(-2), *x.value(), " does not hold square matrices");
  const Shape shape = part(x.shape(), 0, x.rank() - 1), i = axes_of(shape);
  return x.view(shape, {joined({i, {i.back()}})});
}

Array trilu(Call& call) {
  const Array x = call[0];
  return triangle(x, call.scalar(call.real("k"), DType::I64), call.flag("upper"));
}

/// Unless the indexing is by row and column, the first two axes change places.
Arrays meshgrid(Call& call) {
  Arrays grids = call.inputs();
  const int rank = call.input_count();
  const bool swaps = !call.flag("ij_indexing") && rank > 1;
  const auto axis_of = [&](int k) { return swaps && k < 2 ? 1 - k : k; };
  Shape shape(rank);
  for (int k = 0; k < rank; ++k) {
    require_rank(grids[k], 1, "an input");
    shape[axis_of(k)] = grids[k].size(0);
  }
  for (int k = 0; k < rank; ++k) grids[k] = grids[k].along(axis_of(k), rank).broadcast(shape);
  return grids;
}

}  // namespace

Functions shape_functions() {
  return {
      {"Arange", arange},
      {"Broadcast", [](Call& call) { return call.stored(0).broadcast(call.shape()); }},
      {"BroadcastTo", broadcast_to},
      {"Concatenate", concatenate},
      {"Constant", [](Call& call) { return call.scalar(call.real("val")).broadcast(call.shape()); }},
      {"EyeLike", [](Call& call) { return eye(call.scalar(1), call.stored(0).shape(), call.integer("k")); }},
      {"Flip", flip},
      {"Linspace", linspace},
      {"MatrixDiag", diagonal_matrix},
      {"MatrixDiagPart", diagonal_of},
      {"Meshgrid", meshgrid},
      {"Pad", pad_last_axes},
      {"Reshape", reshape},
      {"Shape", shape_of},
      {"Shift", shift},
      {"Slice", take_slice},
      {"Split", unstack},
      {"Stack", stack_inputs},
      {"Tile", tile_input},
      {"Transpose", transpose},
      {"Trilu", trilu},
  };
}

}  // namespace ingot::frontend::nnabla
