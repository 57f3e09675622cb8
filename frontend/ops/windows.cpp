#include "frontend/ops/windows.h"

#include <algorithm>

#include "frontend/ops/activations.h"
#include "frontend/ops/rearrange.h"

namespace ingot::frontend {
namespace {

Shape spatial(const Shape& shape) { return part(shape, 2); }

/// Puts the entries of a shape or index that is laid out this way in the order batch, channels, spatial axes.
Shape from_layout(Shape entries, Channels channels) {
  if (channels == Channels::Last) std::rotate(entries.begin() + 1, entries.end() - 1, entries.end());
  return entries;
}

Shape to_layout(Shape entries, Channels channels) {
  if (channels == Channels::Last) std::rotate(entries.begin() + 1, entries.begin() + 2, entries.end());
  return entries;
}

/// Reads, for the result at `i`, the element of a tensor of shape x under these taps of its window.
Access windowed(const Shape& x, const Window& window, const Shape& i, const IndexExpr& channel, const Shape& taps) {
  Access access{{i[0], channel}};
  for (size_t axis = 0; axis < window.size(); ++axis) {
    access.index.push_back(window[axis].position(i[axis + 2], taps[axis]));
    access.keep_within(access.index.back(), x[axis + 2]);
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

Shape pooled_shape(const Shape& x, const Window& window) {
  return joined({part(x, 0, 2), window_counts(window, spatial(x))});
}

/// How many taps of a window lie from `lo` up to `end`.
IndexExpr taps_within(const WindowAxis& axis, const IndexExpr& window, const IndexExpr& lo, const IndexExpr& end) {
  const IndexExpr start = axis.position(window, 0);
  return min(ceil_div(end - start, axis.dilation), axis.size) - max(ceil_div(lo - start, axis.dilation), 0);
}

/// The first channel that `output` reads, when `outputs` channels in `groups` read `inputs_per_group` each.
IndexExpr group_start(const IndexExpr& output, const IndexExpr& outputs, int64_t groups,
                      const IndexExpr& inputs_per_group) {
  return floor_div(output, max(exact_div(outputs, groups, "the number of output channels"), 1)) * inputs_per_group;
}

}  // namespace

IndexExpr WindowAxis::count(const IndexExpr& length) const {
  // Worked out from the padding, a run-time count would have loose bounds, and a formula that triples with each layer.
  if (is_same) return ceil_div(length, stride);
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
  share_padding(max(span() - 1 - mod(length - 1, stride), 0), odd_one_before);
  is_same = true;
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

Array convolve(const Array& x, const Array& weights, const Window& window, int64_t groups, Channels channels) {
  require_rank(x, std::max(weights.rank(), 2), "the input");
  require_rank(weights, x.rank(), "the filter");
  const Shape data = from_layout(x.shape(), channels), filter = from_layout(weights.shape(), channels);
  require(data[1] == filter[1] * groups, "the input has ", data[1], " channels, but the weights, ", *weights.value(),
          ", take ", filter[1] * groups);
  const Shape shape = to_layout(replaced(pooled_shape(data, window), 1, filter[0]), channels);
  const Shape extents = part(weights.shape(), 1);
  const Shape i = from_layout(axes_of(shape), channels);
  const Shape tap = joined({{i[1]}, reduction_axes_of(extents)}), r = from_layout(tap, channels);
  Access access = windowed(data, window, i, group_start(i[1], filter[0], groups, filter[1]) + r[1], spatial(r));
  access.index = to_layout(access.index, channels);
  return contract(x, weights, shape, extents, access, {tap});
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

Array pool(ScalarOp op, const Array& x, const Window& window, Channels channels) {
  const Shape data = from_layout(x.shape(), channels), shape = to_layout(pooled_shape(data, window), channels);
  const Shape i = from_layout(axes_of(shape), channels);
  Access access = windowed(data, window, i, i[1], reduction_axes_of(sizes_of(window)));
  access.index = to_layout(access.index, channels);
  return x.reduce(op, shape, sizes_of(window), access, op == ScalarOp::Add ? Ties::Share : Ties::First);
}

Array average_pool(const Array& x, const Window& window, bool count_padding, Channels channels) {
  const Array sums = pool(ScalarOp::Add, x, window, channels);
  const Shape lengths = spatial(from_layout(x.shape(), channels));
  const Shape counts = joined({window_counts(window, lengths), Shape(channels == Channels::Last ? 1 : 0, 1)});
  const Shape i = axes_of(counts);
  IndexExpr divisor = 1;
  for (size_t axis = 0; axis < window.size(); ++axis) {
    const WindowAxis& each = window[axis];
    divisor = divisor * (count_padding ? taps_within(each, i[axis], -each.before, lengths[axis] + each.after)
                                       : max(taps_within(each, i[axis], 0, lengths[axis]), 1));
  }
  const auto number = [&](const IndexExpr& n) {
    return n.is_constant() ? number_like(x, n) : x.iota(x.dtype(), counts, n);
  };
  if (is_float(x.dtype())) return sums / number(divisor);
  const IndexExpr half = floor_div(divisor, 2);
  return (sums + where(less(0, sums), number(half), number(-half))) / number(divisor);
}

Array max_pool_positions(const Array& x, const Array& maxima, const Window& window) {
  const Shape shape = joined({maxima.shape(), sizes_of(window)});
  const int rank = static_cast<int>(shape.size());
  const Shape i = axes_of(shape);
  const Access access = windowed(x.shape(), window, i, i[1], part(i, x.rank()));
  const Array taps = x.view(shape, access);
  const Array positions = x.iota(DType::I64, x.shape(), flatten(axes_of(x.shape()), x.shape()))
                              .view(shape, access, Tensor::scalar(DType::I64, kInfinity));
  return where(equal(taps, maxima.along(0, rank)) | is_nan(taps), positions, kInfinity)
      .reduce(ScalarOp::Min, axis_range(x.rank(), rank), /*keep_axes=*/false);
}

}  // namespace ingot::frontend
