// Operators that only move elements, and those that work on shapes.
#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cmath>

#include "frontend/ops/rearrange.h"
#include "frontend/ops/size_checks.h"
#include "frontend/tflite/operator_table.h"
#include "frontend/tflite/quantized.h"
#include "frontend/tflite/stored_data.h"

namespace ingot::frontend::tflite {
namespace {

/// The code that stands for 0.
Tensor zero_of(const TensorDef& tensor) {
  return Tensor::scalar(tensor.dtype, tensor.scales.size() == 1 ? static_cast<double>(tensor.zero_points[0]) : 0);
}

Results reshape(const Call& call) {
  const Array x = call[0];
  const Shape declared = to_shape(call.output().shape);
  const bool given = call.has(1) && call[1].rank() == 1;
  // TFLite Micro goes by the output's shape alone, and in some models nothing else is right.
  const bool holds = !call.importer.resized && element_count(declared) == element_count(x.shape());
  if (holds && (call.output().open_axes.empty() || !given)) return x.reshape(declared);
  Shape shape = given ? call.sizes(1) : to_shape(listed(call.options<flat::Reshape>().shape()));
  if (call.output().is_complex) shape.emplace_back(2);
  return reshape_inferring(x, shape);
}

Results squeeze_operator(const Call& call) {
  const Array x = call[0];
  const int rank = x.rank() - (call.input(0).is_complex ? 1 : 0);
  const Ints named = listed(call.options<flat::Squeeze>().axes());
  Ints axes;
  for (const int64_t axis : named) axes.push_back(resolve_axis(axis, rank));
  for (int axis = 0; axis < rank && named.empty(); ++axis) {
    if (x.size(axis) == 1) axes.push_back(axis);
  }
  return squeeze(x, axes);
}

Results expand_dims(const Call& call) { return call[0].unsqueeze(resolve_axis(call.integer(1), call[0].rank() + 1)); }

Results transpose(const Call& call) { return call[0].transpose(resolve_axes(call.ints(1), call[0].rank())); }

/// Only old uint8 models join tensors of different scales.
Array at_output_scale(const Call& call, size_t k) {
  if (!call.is_quantized() || have_same_scales(call.input(k), call.output())) return call[k];
  const Quantization from = call.input(k).quantization();
  const float factor = from.scale * (1 / call.output().quantization().scale);
  if (size_of(call.input(k).dtype) > 1) return store_codes(rescale(steps_of(call, k), factor), call.output());
  return tabulate(call[k], [&](const Array& codes) {
    return store_real(codes.cast(DType::F32) * factor + static_cast<float>(-from.zero_point) * factor, call.output());
  });
}

Results concatenation(const Call& call) {
  const auto& o = call.options<flat::Concat>();
  const int axis = resolve_axis(o.axis(), call[0].rank());
  Arrays parts;
  for (size_t k = 0; k < call.count(); ++k) parts.push_back(at_output_scale(call, k));
  if (fused(o.activation()) != Fused::None) require_plain(call);
  return activate(concat(parts, axis), fused(o.activation()));
}

Results pack(const Call& call) {
  return stack(call.arrays(), resolve_axis(call.options<flat::Pack>().axis(), call[0].rank() + 1));
}

Results unpack(const Call& call) {
  const int axis = resolve_axis(call.options<flat::Unpack>().axis(), call[0].rank());
  Arrays parts = split(call[0], axis, Shape(call.op.outputs.size(), 1));
  for (Array& each : parts) each = each.pick(axis, 0);
  return parts;
}

Results split_evenly(const Call& call) {
  const int axis = resolve_axis(call.integer(0), call[1].rank());
  const auto count = std::ssize(call.op.outputs);
  require(count > 0, "it has no outputs");
  return split(call[1], axis, Shape(count, checked_div(call.builder(), call[1].size(axis), count, "the axis")));
}

Results split_by_sizes(const Call& call) {
  const int axis = resolve_axis(call.integer(2), call[0].rank());
  Shape lengths = call.sizes(1);
  IndexExpr rest = call[0].size(axis) - 1;
  for (const IndexExpr& length : lengths) rest = rest - length;
  if (const auto open = std::ranges::find(lengths, IndexExpr(-1)); open != lengths.end()) *open = rest;
  return split(call[0], axis, lengths);
}

/// Where bounds are data, the file still knows how long the result is.
Array with_declared_sizes(const Call& call, const Array& x) {
  const TensorDef& output = call.output();
  const bool known = !call.importer.resized && output.open_axes.empty() && std::ssize(output.shape) == x.rank();
  return known && !is_static(x.shape()) ? fitted(x, to_shape(output.shape), "the slice") : x;
}

Array slice_operator(const Call& call) {
  const Array x = call[0];
  std::vector<AxisSlice> slices;
  for (int axis = 0; axis < x.rank(); ++axis) {
    // One step past each end is enough for the checks to fail.
    const int64_t most = x.size(axis).range().hi + 1;
    const IndexExpr start = call.index(1, axis, {-1, most}), given = call.index(2, axis, {-1, most});
    const IndexExpr length = max(given, 0) - min(given, 0) * (x.size(axis) - start);
    require(check_at_most(call.builder(), 0, start) && check_at_most(call.builder(), 0, length) &&
                check_at_most(call.builder(), start + length, x.size(axis)),
            "the slice leaves axis ", axis, " of ", *x.value());
    slices.push_back({axis, max(start, 0), clamp(length, 0, x.size(axis)), 1});
  }
  return slice(x, slices);
}

/// The slice that entry k of the bounds asks for.
AxisSlice strided_axis(const Call& call, int axis, int k, int64_t step) {
  const auto& o = call.options<flat::StridedSlice>();
  const IndexExpr size = call[0].size(axis);
  const Interval range = slice_bound_range(size);
  const auto has = [&](int mask) { return ((mask >> k) & 1) != 0; };
  const IndexExpr start = has(o.from_start()) ? (step > 0 ? 0 : range.hi) : call.index(1, k, range);
  if (has(o.dropped_axes())) {
    const IndexExpr position = start - max(min(start, 0), -1) * size;
    require(check_at_most(call.builder(), 0, position) && check_at_most(call.builder(), position + 1, size),
            "the index is out of range for axis ", axis);
    return {axis, clamp(position, 0, size - 1), 1, 1};
  }
  if (has(o.to_end())) return slice_between(axis, size, start, step > 0 ? range.hi : range.lo, step);
  if (!o.relative()) return slice_between(axis, size, start, call.index(2, k, range), step);
  // The end counts from where the slice really starts.
  const IndexExpr first = slice_between(axis, size, start, 0, step).start;
  return slice_between(axis, size, start, first + call.index(2, k, {2 * range.lo, range.hi}), step);
}

Results strided_slice(const Call& call) {
  const auto& o = call.options<flat::StridedSlice>();
  const Array x = call[0];
  const Ints steps = call.ints(3);
  const int count = static_cast<int>(steps.size());
  require(count < 31, "it has too many bounds");
  const auto ellipsis = static_cast<unsigned>(o.ellipsis()), added = o.new_axes() & ~ellipsis;
  const int named = count - std::popcount((ellipsis | added) & ((1U << count) - 1));
  require(named <= x.rank() && std::popcount(ellipsis) <= 1, "its bounds do not fit ", *x.value());
  std::vector<AxisSlice> slices;
  Shape shape;
  int axis = 0;
  for (int k = 0; k < count; ++k) {
    if (((ellipsis >> k) & 1) != 0) {
      llvm::append_range(shape, part(x.shape(), axis, axis + x.rank() - named));
      axis += x.rank() - named;
    } else if (((added >> k) & 1) != 0) {
      shape.emplace_back(1);
    } else {
      slices.push_back(strided_axis(call, axis++, k, steps[k]));
      if (((o.dropped_axes() >> k) & 1) == 0) shape.push_back(slices.back().length);
    }
  }
  return with_declared_sizes(call, slice(x, slices).reshape(joined({shape, part(x.shape(), axis)})));
}

struct Margins {
  Shape before, after;
};

/// From a tensor of pairs, for `count` axes from `first` on.
Margins margins_of(const Call& call, size_t k, int first, int count) {
  const Shape pairs = call.sizes(k);
  const int rank = call[0].rank();
  require(std::ssize(pairs) == 2 * int64_t{count} && first + count <= rank, "tensor '", call.input(k).name,
          "' does not fit ", *call[0].value());
  Margins margins{Shape(rank), Shape(rank)};
  for (size_t axis = 0; 2 * axis < pairs.size(); ++axis) {
    margins.before[first + axis] = pairs[2 * axis];
    margins.after[first + axis] = pairs[2 * axis + 1];
  }
  return margins;
}

Results pad_operator(const Call& call) {
  const auto [before, after] = margins_of(call, 1, 0, call[0].rank());
  if (!call.has(2)) return pad(call[0], before, after, PadMode::Constant, zero_of(call.output()));
  const std::optional<Tensor> fill = call.importer.integers.constant(call[2].reshape({}).value());
  return fill ? pad(call[0], before, after, PadMode::Constant, fill) : pad_with(call[0], before, after, call[2]);
}

Results mirror_pad(const Call& call) {
  const auto [before, after] = margins_of(call, 1, 0, call[0].rank());
  return pad(call[0], before, after,
             call.options<flat::MirrorPad>().repeats_edge() != 0 ? PadMode::Symmetric : PadMode::Reflect);
}

Shape block_of(const Call& call) {
  const Ints block = call.ints(1);
  require(llvm::all_of(block, [](int64_t size) { return size > 0; }), "the block's sizes must be positive");
  return to_shape(block);
}

Results space_to_batch(const Call& call) {
  const Shape block = block_of(call);
  const int count = static_cast<int>(block.size());
  const auto [before, after] = margins_of(call, 2, 1, count);
  const Array x = pad(call[0], before, after, PadMode::Constant, zero_of(call.output()));
  Shape shape = replaced(x.shape(), 0, x.size(0) * element_count(block));
  for (int k = 0; k < count; ++k)
    shape[k + 1] = checked_div(call.builder(), shape[k + 1], block[k].constant(), "a padded size");
  Shape index = axes_of(shape);
  const Shape cell = unflatten(index[0], joined({block, {x.size(0)}}));
  index[0] = cell.back();
  for (int k = 0; k < count; ++k) index[k + 1] = index[k + 1] * block[k] + cell[k];
  return x.view(shape, {index});
}

Results batch_to_space(const Call& call) {
  const Array x = call[0];
  const Shape block = block_of(call);
  const int count = static_cast<int>(block.size());
  const auto [before, after] = margins_of(call, 2, 1, count);
  Shape shape =
      replaced(x.shape(), 0, checked_div(call.builder(), x.size(0), element_count(block).constant(), "the batch"));
  for (int k = 1; k <= count; ++k) {
    require(at_most(0, before[k]) && at_most(0, after[k]), "the crops are negative");
    shape[k] = shape[k] * block[k - 1] - before[k] - after[k];
  }
  Shape index = axes_of(shape), cell;
  for (int k = 1; k <= count; ++k) {
    cell.push_back(mod(index[k] + before[k], block[k - 1]));
    index[k] = floor_div(index[k] + before[k], block[k - 1]);
  }
  index[0] = flatten(cell, block) * shape[0] + index[0];
  return x.view(shape, {index});
}

template <class Options>
Operator by_blocks(Array (*move)(const Array&, int64_t, bool)) {
  return [=](const Call& call) {
    const int block = call.options<Options>().block();
    require_rank(call[0], 4, "the input");
    require(block > 0, "the block size is ", block);
    return move(call[0].move_axis(3, 1), block, /*adjacent_channels=*/false).move_axis(1, 3);
  };
}

Results reverse(const Call& call) {
  Array x = call[0];
  for (const int64_t axis : resolve_axes(call.ints(1), x.rank())) x = x.flip(static_cast<int>(axis));
  return x;
}

Array sizes_as_output(const Call& call, const Shape& sizes) {
  return Array(call.builder(), call.builder().index_tensor(sizes)).cast(call.output().dtype);
}

/// The shapes may be data.
Results broadcast_args(const Call& call) {
  require_rank(call[0], 1, "a shape");
  require_rank(call[1], 1, "a shape");
  const auto extended = [&](const Array& shape) {
    return pad(shape, {max(call[0].size(0), call[1].size(0)) - shape.size(0)}, {0}, PadMode::Constant,
               Tensor::scalar(shape.dtype(), 1));
  };
  return where(equal(extended(call[0]), 1), extended(call[1]), extended(call[0]));
}

Results range(const Call& call) {
  const Array start = call[0].reshape({}), step = call[2].reshape({});
  const double stride = call.constant(2).as_double();
  require(stride != 0, "the step is zero");
  IndexExpr count;
  if (is_float(start.dtype())) {
    count = Tensor::scalar(DType::I32,
                           std::ceil(static_cast<float>(call.constant(1).as_double() - call.constant(0).as_double()) /
                                     static_cast<float>(stride)))
                .as_int();
  } else {
    require(call[1].value()->max_bytes() == size_of(start.dtype()), "the limit must be one number");
    count = ceil_div((call.sizes(1)[0] - call.sizes(0)[0]) * (stride > 0 ? 1 : -1), std::abs(call.integer(2)));
  }
  const Shape shape = {max(count, 0)};
  return start + start.iota(start.dtype(), shape, axes_of(shape)[0]) * step;
}

DType unsigned_like(DType dtype) { return dtype_named(cat("u", 8 * size_of(dtype))).value_or(dtype); }

/// The pieces of a wider element lie along a last axis, the lowest first.
Results bitcast(const Call& call) {
  const DType from = call.input(0).dtype, to = call.output().dtype;
  const auto as = [](const Array& x, DType dtype) { return x.with(x.builder().bit_cast(x.value(), dtype)); };
  if (size_of(from) == size_of(to)) return as(call[0], to);
  const auto places = [&](const Array& pieces) {
    return pieces.positions(pieces.rank() - 1, pieces.dtype()) * std::min(bit_width(from), bit_width(to));
  };
  const Array bits = as(call[0], unsigned_like(from));
  if (size_of(from) > size_of(to)) {
    const Array copies = bits.unsqueeze(bits.rank()).broadcast(joined({bits.shape(), {size_of(from) / size_of(to)}}));
    return as((copies >> places(copies)).cast(unsigned_like(to)), to);
  }
  require(bits.size(-1) == size_of(to) / size_of(from), "the last axis of ", *call[0].value(), " does not fill one ",
          to);
  const Array pieces = bits.cast(unsigned_like(to));
  return as((pieces << places(pieces)).sum({bits.rank() - 1}, /*keep_axes=*/false), to);
}

}  // namespace

Operators shape_operators() {
  return {
      {"BATCH_TO_SPACE_ND", batch_to_space},
      {"BITCAST", bitcast},
      {"BROADCAST_ARGS", broadcast_args},
      {"BROADCAST_TO", [](const Call& call) { return call[0].broadcast(call.sizes(1)); }},
      {"CONCATENATION", concatenation},
      {"DENSIFY", [](const Call& call) { return call[0]; }},
      {"DEPTH_TO_SPACE", by_blocks<flat::DepthToSpace>(depth_to_space)},
      {"EXPAND_DIMS", expand_dims},
      {"FILL", [](const Call& call) { return call[1].reshape({}).broadcast(call.sizes(0)); }},
      {"MIRROR_PAD", mirror_pad},
      {"PACK", pack},
      {"PAD", pad_operator},
      {"PADV2", pad_operator},
      {"RANGE", range},
      {"RANK", [](const Call& call) { return sizes_as_output(call, {call[0].rank()}).reshape({}); }},
      {"RESHAPE", reshape},
      {"REVERSE_V2", reverse},
      {"SHAPE", [](const Call& call) { return sizes_as_output(call, call[0].shape()); }},
      {"SLICE", [](const Call& call) { return with_declared_sizes(call, slice_operator(call)); }},
      {"SPACE_TO_BATCH_ND", space_to_batch},
      {"SPACE_TO_DEPTH", by_blocks<flat::SpaceToDepth>(space_to_depth)},
      {"SPLIT", split_evenly},
      {"SPLIT_V", split_by_sizes},
      {"SQUEEZE", squeeze_operator},
      {"STRIDED_SLICE", strided_slice},
      {"TILE", [](const Call& call) { return tile(call[0], call.sizes(1)); }},
      {"TRANSPOSE", transpose},
      {"UNPACK", unpack},
      {"ZEROS_LIKE", [](const Call& call) { return call[0].like(0).broadcast(call[0].shape()); }},
  };
}

}  // namespace ingot::frontend::tflite
