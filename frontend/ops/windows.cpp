#include "frontend/ops/windows.h"

#include "frontend/ops/activations.h"
#include "frontend/ops/rearrange.h"

namespace ingot::frontend {
namespace {

Shape spatial(const Shape& shape) { return part(shape, 2); }

/// Reads, for the result at `i`, the element of x under these taps of its window.
Access windowed(const Array& x, const Window& window, const Shape& i, const IndexExpr& channel, const Shape& taps) {
  Access access{{i[0], channel}};
  for (size_t axis = 0; axis < window.size(); ++axis) {
    access.index.push_back(window[axis].position(i[axis + 2], taps[axis]));
    access.keep_within(access.index.back(), x.shape()[axis + 2]);
  }
  return access;
}

/// The window, if there is one among `counts`, that has `position` under these taps.
Access covering_window(const Window& window, const Shape& counts, const Shape& position, const Shape& taps) {
  Access access;
  for (size_t axis = 0; axis < window.size(); ++axis) {
    const IndexExpr start = position[axis] - window[axis].position(0, taps[axis]);
    access.index.push_back(floor_div(start, window[axis].stride));
    access.keep_if(-mod(start, window[axis].stride));
    access.keep_within(access.index.back(), counts[axis]);
  }
  return access;
}

Shape pooled_shape(const Array& x, const Window& window) {
  return joined({part(x.shape(), 0, 2), window_counts(window, spatial(x.shape()))});
}

/// How many taps of a window lie from `lo` up to `end`.
IndexExpr taps_within(const WindowAxis& axis, const IndexExpr& window, const IndexExpr& lo, const IndexExpr& end) {
  const IndexExpr start = axis.position(window, 0);
  return min(ceil_div(end - start, axis.dilation), axis.size) - max(ceil_div(lo - start, axis.dilation), 0);
}

}  // namespace

IndexExpr WindowAxis::count(const IndexExpr& length) const {
  const IndexExpr room = before + length + after - span();
  const IndexExpr windows =
      round_up ? min(ceil_div(room, stride) + 1, ceil_div(before + length, stride)) : floor_div(room, stride) + 1;
  require(windows.range().lo >= 0, "a window of ", span(), " does not fit an axis of ", length);
  return windows;
}

void WindowAxis::share_padding(const IndexExpr& total, bool odd_one_before) {
  before = odd_one_before ? ceil_div(total, 2) : floor_div(total, 2);
  after = total - before;
}

void WindowAxis::pad_to_same(const IndexExpr& length, bool odd_one_before) {
  share_padding(max((ceil_div(length, stride) - 1) * stride + span() - length, 0), odd_one_before);
}

Shape sizes_of(const Window& window) {
  Shape sizes;
  for (const WindowAxis& axis : window) sizes.push_back(axis.size);
  return sizes;
}

Shape window_counts(const Window& window, const Shape& lengths) {
  require(window.size() == lengths.size(), "the window has ", window.size(), " axes, but the input has ",
          lengths.size(), " spatial axes");
  Shape counts;
  for (size_t axis = 0; axis < window.size(); ++axis) counts.push_back(window[axis].count(lengths[axis]));
  return counts;
}

IndexExpr group_start(const IndexExpr& output, const IndexExpr& outputs, int64_t groups,
                      const IndexExpr& inputs_per_group) {
  return floor_div(output, max(exact_div(outputs, groups, "the number of output channels"), 1)) * inputs_per_group;
}

Array convolve(const Array& x, const Array& weights, const Window& window, int64_t groups) {
  require(x.size(1) == weights.size(1) * groups, "the input has ", x.size(1), " channels, but the weights, ",
          *weights.value(), ", take ", weights.size(1) * groups);
  const Shape shape = replaced(pooled_shape(x, window), 1, weights.size(0));
  const Shape extents = part(weights.shape(), 1);
  const Shape i = axes_of(shape);
  const Shape r = reduction_axes_of(extents);
  const IndexExpr channel = group_start(i[1], shape[1], groups, extents[0]) + r[0];
  return contract(x, weights, shape, extents, windowed(x, window, i, channel, part(r, 1)), {joined({{i[1]}, r})});
}

Array convolve_transposed(const Array& x, const Array& weights, const Window& window, int64_t groups) {
  require_rank(x, weights.rank(), "the input");
  require(x.size(1) == weights.size(0), "the input has ", x.size(1), " channels, but the weights take ",
          weights.size(0));
  Shape shape = {x.size(0), weights.size(1) * groups};
  for (size_t axis = 0; axis < window.size(); ++axis) shape.push_back(window[axis].covered(x.shape()[axis + 2]));
  const Shape extents = joined({{exact_div(x.size(1), groups, "the number of channels")}, sizes_of(window)});
  const Shape i = axes_of(shape);
  const Shape r = reduction_axes_of(extents);
  const IndexExpr channel = group_start(i[1], shape[1], groups, extents[0]) + r[0];
  Access access = covering_window(window, spatial(x.shape()), spatial(i), part(r, 1));
  access.index = joined({{i[0], channel}, access.index});
  return contract(x, weights, shape, extents, access,
                  {joined({{channel, mod(i[1], max(weights.size(1), 1))}, part(r, 1)})});
}

Array add_channel_bias(const Array& x, const std::optional<Array>& bias) {
  if (!bias) return x;
  require_shape(*bias, {x.size(1)}, "the bias");
  return x + bias->along(1, x.rank());
}

Array columns_to_image(const Array& columns, const Window& window, const Shape& lengths) {
  const Shape counts = window_counts(window, lengths);
  const Shape taps = sizes_of(window);
  const IndexExpr channels = exact_div(columns.size(1), element_count(taps), "the number of rows");
  require_shape(columns, {columns.size(0), columns.size(1), element_count(counts)}, "the input");
  const Shape shape = joined({{columns.size(0), channels}, lengths});
  const Shape i = axes_of(shape);
  const Shape r = reduction_axes_of(taps);
  Access access = covering_window(window, counts, spatial(i), r);
  access.index = joined({part(i, 0, 2), r, access.index});
  return columns.reshape(joined({part(shape, 0, 2), taps, counts})).reduce(ScalarOp::Add, shape, taps, access);
}

Array pool(ScalarOp op, const Array& x, const Window& window) {
  const Shape shape = pooled_shape(x, window);
  const Shape i = axes_of(shape);
  return x.reduce(op, shape, sizes_of(window), windowed(x, window, i, i[1], reduction_axes_of(sizes_of(window))));
}

Array average_pool(const Array& x, const Window& window, bool count_padding) {
  const Array sums = pool(ScalarOp::Add, x, window);
  const Shape counts = spatial(sums.shape());
  const Shape i = axes_of(counts);
  IndexExpr divisor = 1;
  for (size_t axis = 0; axis < window.size(); ++axis) {
    const WindowAxis& each = window[axis];
    const IndexExpr& length = x.shape()[axis + 2];
    divisor = divisor * (count_padding ? taps_within(each, i[axis], -each.before, length + each.after)
                                       : max(taps_within(each, i[axis], 0, length), 1));
  }
  return sums / (divisor.is_constant() ? number_like(x, divisor) : x.iota(x.dtype(), counts, divisor));
}

Array max_pool_positions(const Array& x, const Array& maxima, const Window& window) {
  const Shape shape = joined({maxima.shape(), sizes_of(window)});
  const int rank = static_cast<int>(shape.size());
  const Shape i = axes_of(shape);
  const Access access = windowed(x, window, i, i[1], part(i, x.rank()));
  const Array taps = x.view(shape, access);
  const Array positions = x.iota(DType::I64, x.shape(), flatten(axes_of(x.shape()), x.shape()))
                              .view(shape, access, Tensor::scalar(DType::I64, kInfinity));
  return where(equal(taps, maxima.along(0, rank)) | is_nan(taps), positions, kInfinity)
      .reduce(ScalarOp::Min, axis_range(x.rank(), rank), /*keep_axes=*/false);
}

}  // namespace ingot::frontend
