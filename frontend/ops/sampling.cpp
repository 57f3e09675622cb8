#include "frontend/ops/sampling.h"

#include "frontend/ops/activations.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/size_checks.h"

namespace ingot::frontend {
namespace {

/// One of the pixels, along one axis, that a sample blends.
struct Tap {
  Array position;  ///< Always within the axis.
  std::optional<Array> weight;
  std::optional<Array> counts;  ///< Where false, the tap gives zero.
};
using Taps = std::vector<Tap>;

Array reflect_between(const Array& at, const Array& lo, const Array& hi) {
  const Array span = hi - lo;
  const Array folded = combine(ScalarOp::Rem, (at - lo).map(ScalarOp::Abs), span * 2);
  return where(less(0, span), lo + minimum(folded, span * 2 - folded), lo);
}

Array bring_inside(const Array& at, const IndexExpr& size, Border border, bool align_corners) {
  if (border == Border::Zeros) return at;
  const Array last = number_like(at, size - 1);
  const double margin = align_corners ? 0 : 0.5;
  return clip(border == Border::Reflect ? reflect_between(at, at.like(-margin), last + margin) : at, 0, last);
}

Taps taps_at(const Array& at, const IndexExpr& size, const Sampling& how) {
  const auto tap = [&](const Array& position, const std::optional<Array>& weight) {
    const Array index = position.cast(DType::I32);
    const Array inside = clip(index, 0, number_like(index, size - 1));
    return Tap{inside, weight, how.border == Border::Zeros ? std::optional(equal(index, inside)) : std::nullopt};
  };
  if (how.interpolation == Interpolation::Cubic) {
    Taps taps;
    for (const double offset : {-1, 0, 1, 2}) {
      const Array position = at.map(ScalarOp::Floor) + offset;
      taps.push_back(tap(bring_inside(position, size, how.border, how.align_corners),
                         cubic_filter((position - at).map(ScalarOp::Abs), -0.75)));
    }
    return taps;
  }
  const Array inside = bring_inside(at, size, how.border, how.align_corners);
  if (how.interpolation == Interpolation::Nearest)
    return {tap(how.ties_away ? round_away(inside) : inside.map(ScalarOp::Round), std::nullopt)};
  const Array below = inside.map(ScalarOp::Floor);
  const Array fraction = inside - below;
  return {tap(below, 1 - fraction), tap(below + 1, fraction)};
}

/// Blends the taps of x's last axes. The result has `shape`, and shares x's other axes.
Array blend(const Array& x, const std::vector<Taps>& axes, const Shape& shape, ScalarOp op = ScalarOp::Add,
            const Arrays& chosen = {}) {
  if (chosen.size() == axes.size()) {
    const int shared = x.rank() - static_cast<int>(axes.size());
    const Shape extents = part(x.shape(), shared);
    return x.gather(chosen, shape, extents, {joined({part(axes_of(shape), 0, shared), subscripts_of(extents)})});
  }
  std::optional<Array> total;
  for (const Tap& tap : axes[chosen.size()]) {
    Arrays positions = chosen;
    positions.push_back(tap.position);
    Array term = blend(x, axes, shape, op, positions);
    if (tap.weight) term = term * tap.weight->cast(x.dtype());
    if (tap.counts) term = where(*tap.counts, term, 0);
    total = total ? combine(op, *total, term) : term;
  }
  return *total;
}

/// The taps along one axis of one region's samples, as [bins, samples per bin] from `axis` of a rank of 5.
Taps region_taps(const Array& start, const Array& end, const IndexExpr& size, const IndexExpr& bins, int axis,
                 const RoiAlignOptions& options) {
  const Array bin = (options.half_pixel ? end - start : maximum(end - start, 1)) / number_like(start, bins);
  IndexExpr samples = options.samples;
  if (options.samples == 0) {
    // Memory is planned for regions of up to twice the image; a larger one is an error status.
    const Array needed = maximum(bin.map(ScalarOp::Ceil).cast(DType::I64), 0);
    samples = start.builder().symbol(needed.value(), {0, ceil_div(2 * size + 2, bins).range().hi});
  }
  const Array steps = start.iota(start.dtype(), {samples}, axes_of({samples})[0]) + 0.5;
  const Array bin_starts = start + start.iota(start.dtype(), {bins, 1}, axes_of({bins, 1})[0]) * bin;
  const Array at = (bin_starts + steps * bin / number_like(start, samples)).along(axis, 5);
  const Array near_image = less_equal(-1, at) & less_equal(at, number_like(at, size));
  Taps taps = taps_at(at, size, {Interpolation::Linear, Border::Edge});
  for (Tap& tap : taps) tap.counts = near_image;
  return taps;
}

Array pool_region(const Array& image, const Array& box, const RoiAlignOptions& options) {
  const Taps rows = region_taps(box.pick(0, 1), box.pick(0, 3), image.size(1), options.bins[0], 1, options);
  const Taps columns = region_taps(box.pick(0, 0), box.pick(0, 2), image.size(2), options.bins[1], 3, options);
  const IndexExpr& down = rows[0].position.size(-3);
  const IndexExpr& across = columns[0].position.size(-1);
  const ScalarOp op = options.maximum ? ScalarOp::Max : ScalarOp::Add;
  const Shape shape = {image.size(0), options.bins[0], down, options.bins[1], across};
  const Array pooled = blend(image, {rows, columns}, shape, op).reduce(op, {2, 4}, /*keep_axes=*/false);
  const Array count = number_like(pooled, down * across);
  return where(less(0, count), options.maximum ? pooled : pooled / count, 0);
}

}  // namespace

Array sample(const Array& x, const Arrays& coordinates, const Sampling& how) {
  if (!is_float(x.dtype()) && how.interpolation != Interpolation::Nearest)
    return sample(x.cast(DType::F64), coordinates, how).cast(x.dtype());
  std::vector<Taps> taps;
  for (const Array& at : coordinates) taps.push_back(taps_at(at, x.size(2 + static_cast<int>(taps.size())), how));
  return blend(x, taps, joined({part(x.shape(), 0, 2), part(coordinates[0].shape(), 2)}));
}

Array grid_sample(const Array& x, const Array& grid, const Sampling& how) {
  const int axes = x.rank() - 2;
  require(
      axes > 0 && grid.rank() == x.rank() && check_equal(x.builder(), grid.size(0), x.size(0)) && grid.size(-1) == axes,
      "the grid, ", *grid.value(), ", does not fit the input, ", *x.value());
  Arrays coordinates;
  for (int axis = 0; axis < axes; ++axis) {
    const IndexExpr& size = x.size(axis + 2);
    const Array doubled =
        respelled(grid, replaced(grid.shape(), 0, x.size(0))).pick(axes + 1, axes - 1 - axis).unsqueeze(1) + 1;
    coordinates.push_back(how.align_corners ? doubled / 2 * number_like(grid, size - 1)
                                            : (doubled * number_like(grid, size) - 1) / 2);
  }
  return sample(x, coordinates, how);
}

Array affine_grid(const Array& matrices, const Shape& lengths, bool align_corners) {
  const int axes = static_cast<int>(lengths.size());
  require_shape(matrices, {matrices.size(0), axes, axes + 1}, "the matrix");
  Arrays coordinates;
  for (int axis = axes - 1; axis >= 0; --axis) {
    const IndexExpr& length = lengths[axis];
    const IndexExpr span = align_corners ? max(length - 1, 1) : length;
    const Array doubled =
        matrices.iota(matrices.dtype(), lengths, 2 * axes_of(lengths)[axis] + (align_corners ? 0 : 1));
    coordinates.push_back(doubled / number_like(matrices, span) - 1);
  }
  coordinates.push_back(matrices.like(1).broadcast(lengths));
  const Array points = stack(coordinates, axes).reshape({element_count(lengths), axes + 1});
  return matmul(points, matrices, false, /*transpose_b=*/true).reshape(joined({{matrices.size(0)}, lengths, {axes}}));
}

Array roi_align(const Array& x, const Array& regions, const Array& images, const RoiAlignOptions& options) {
  require_rank(x, 4, "the input");
  require_shape(regions, {images.size(0), 4}, "the list of regions");
  require(options.samples >= 0 && min(options.bins[0], options.bins[1]).range().lo > 0,
          "the output size or sampling ratio is out of range");
  const Array boxes = regions * options.scale - (options.half_pixel ? 0.5 : 0);
  return x.with(x.builder().loop(regions.size(0), {}, [&](const IndexExpr& region, const Values&) {
    return Values{pool_region(take(x, images.pick(0, region), 0), boxes.pick(0, region), options).value()};
  })[0]);
}

Array convolve_deformed(const Array& x, const Array& weights, const Array& offsets, const std::optional<Array>& mask,
                        const Window& window, int64_t groups, int64_t offset_groups) {
  const Shape lengths = part(x.shape(), 2);
  const Shape counts = window_counts(window, lengths);
  const int axes = static_cast<int>(window.size());
  const IndexExpr& batch = x.size(0);
  const IndexExpr tap_count = element_count(sizes_of(window));
  const IndexExpr channels = exact_div(x.size(1), offset_groups, "the number of channels");
  require_shape(offsets, joined({{batch, tap_count * offset_groups * axes}, counts}), "the offset");

  const Array moves = offsets.reshape(joined({{batch, offset_groups, 1, tap_count, axes}, counts}));
  const Shape places = joined({{tap_count}, counts});
  const Shape i = axes_of(places);
  const Shape tap = unflatten(i[0], sizes_of(window));
  std::vector<Taps> taps;
  for (int axis = 0; axis < axes; ++axis) {
    const Array at = moves.pick(4, axis) + x.iota(x.dtype(), places, window[axis].position(i[axis + 1], tap[axis]));
    taps.push_back(taps_at(at, lengths[axis], {Interpolation::Linear, Border::Zeros}));
  }
  const Shape grouped = {batch, offset_groups, channels};
  Array columns = blend(x.reshape(joined({grouped, lengths})), taps, joined({grouped, places}));
  if (mask) columns = columns * mask->reshape(joined({{batch, offset_groups, 1}, places}));

  // With every tap as a channel of its own, what is left is a pointwise convolution.
  const Array filters = to_matrix(weights, 1).along(0, x.rank());
  return convolve(columns.reshape(joined({{batch, x.size(1) * tap_count}, counts})), filters, Window(axes, {1}),
                  groups);
}

Array max_roi_pool(const Array& x, const Array& regions, const Ints& bins, double scale) {
  require_rank(x, 4, "the input");
  require_shape(regions, {regions.size(0), 5}, "the list of regions");
  require(bins.size() == 2 && bins[0] > 0 && bins[1] > 0, "the bins need a positive height and width");
  const Array corners = round_away(regions * scale);
  Array y = take(x, regions.pick(1, 0).cast(DType::I64), 0);
  Array filled = x.like(1).cast(DType::Bool);
  for (const int axis : {2, 3}) {
    const Array first = corners.pick(1, 4 - axis).along(0, 5);
    const Array width =
        maximum(corners.pick(1, 6 - axis).along(0, 5) - first + 1, 1) / static_cast<double>(bins[axis - 2]);
    const Array spread = y.unsqueeze(axis);
    const Array bin = x.iota(x.dtype(), {bins[axis - 2]}, axes_of({bins[axis - 2]})[0]).along(axis, 5);
    const Array pixel = spread.positions(axis + 1, x.dtype()) - first;
    const Array inside =
        less_equal((bin * width).map(ScalarOp::Floor), pixel) & less(pixel, ((bin + 1) * width).map(ScalarOp::Ceil));
    y = where(inside, spread, -kInfinity).reduce(ScalarOp::Max, {axis + 1}, /*keep_axes=*/false);
    filled = filled & inside.reduce(ScalarOp::Max, {axis + 1}, /*keep_axes=*/false);
  }
  return where(filled, y, 0);
}

}  // namespace ingot::frontend
