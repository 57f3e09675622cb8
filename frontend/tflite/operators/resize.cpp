// Resizing of images.
#include "frontend/ops/resize.h"

#include <algorithm>
#include <cmath>

#include "frontend/ops/indexing.h"
#include "frontend/ops/tables.h"
#include "frontend/tflite/fixed_point.h"
#include "frontend/tflite/operator_table.h"
#include "ir/limits.h"

namespace ingot::frontend::tflite {
namespace {

/// Each position of a side gets an entry in a table.
constexpr int64_t kLongestSide = (1 << 20) / kLimitDivisor;

struct Grid {
  std::vector<ResizeAxis> axes;
  bool align_corners, half_pixel;

  /// The distances from the first to the last position, or the whole lengths.
  std::pair<int64_t, int64_t> spans(const Array& x, const ResizeAxis& axis) const {
    const int64_t to = axis.length.constant(), ends = align_corners && to > 1 ? 1 : 0;
    return {x.size(axis.axis).constant() - ends, to - ends};
  }
  bool is_fixed(const Array& x) const { return is_static({x.size(1), x.size(2), axes[0].length, axes[1].length}); }
};

template <class Options>
Grid grid_of(const Call& call) {
  const Shape sizes = call.sizes(1);
  require_rank(call[0], 4, "the input");
  require(sizes.size() == 2 && sizes[0].range().hi > 0 && sizes[1].range().hi > 0 && max_elements(call[0].shape()) > 0,
          "it needs an image, and a positive height and width");
  require(max(sizes[0], sizes[1]).range().hi <= kLongestSide, "a side may have at most ", kLongestSide, " pixels");
  return {
      {{1, sizes[0]}, {2, sizes[1]}}, call.options<Options>().align_corners(), call.options<Options>().half_pixel()};
}

/// TFLite works these out in floats, which now and then gives a neighbour of the exact answer.
Ints nearest_positions(const Array& x, const Grid& grid, const ResizeAxis& axis) {
  const auto [from, to] = grid.spans(x, axis);
  const float scale = static_cast<float>(from) / static_cast<float>(to);
  Ints positions;
  for (int64_t k = 0; k < axis.length.constant(); ++k) {
    const float at = (static_cast<float>(k) + (grid.half_pixel ? 0.5F : 0.0F)) * scale;
    positions.push_back(
        std::min(static_cast<int64_t>(grid.align_corners ? std::round(at) : at), x.size(axis.axis).constant() - 1));
  }
  return positions;
}

Results resize_nearest(const Call& call) {
  const Grid grid = grid_of<flat::Nearest>(call);
  const Alignment alignment = grid.align_corners ? Alignment::Corners
                              : grid.half_pixel  ? Alignment::CentresUnshifted
                                                 : Alignment::Origins;
  const ResizeOptions options{.alignment = alignment,
                              .rounding = grid.align_corners ? Rounding::HalfUp : Rounding::Down};
  Array x = call[0];
  if (!grid.is_fixed(x)) return resize(x, grid.axes, options);
  for (const ResizeAxis& axis : grid.axes) {
    const Ints positions = nearest_positions(x, grid, axis);
    const Array exact = resize(x.positions(axis.axis), {axis}, options);
    const std::optional<Tensor> known = call.importer.integers.constant(exact.value());
    x = known && known->as_ints() == positions ? resize(x, {axis}, options)
                                               : take(x, integer_table(x, positions, DType::I32), axis.axis);
  }
  return x;
}

constexpr int kFractionBits = 10;

/// For each position of an axis, the two neighbours, and the second one's weight.
struct Taps {
  Array low, high, weight;
};

Taps taps_of(const Array& x, const Grid& grid, const ResizeAxis& axis) {
  constexpr int64_t kOne = 1 << kFractionBits;
  const auto [from, to] = grid.spans(x, axis);
  const int64_t step = (kOne * from + to / 2) / to, last = x.size(axis.axis).constant() - 1;
  Ints low, high, weight;
  for (int64_t k = 0; k < axis.length.constant(); ++k) {
    const int64_t at = std::clamp<int64_t>(k * step + (grid.half_pixel ? step / 2 - kOne / 2 : 0), 0, last * kOne);
    low.push_back(at / kOne);
    high.push_back((at + kOne - 1) / kOne);
    weight.push_back(at % kOne);
  }
  const auto table = [&](const Ints& numbers) { return integer_table(x, numbers, DType::I32).along(axis.axis, 4); };
  return {table(low), table(high), table(weight)};
}

Array bilinear_codes(const Array& x, const Grid& grid) {
  require(grid.is_fixed(x), "a quantized image needs a fixed height and width; fix them with --dim");
  const DType wide = size_of(x.dtype()) == 1 ? DType::I32 : DType::I64;
  const Taps rows = taps_of(x, grid, grid.axes[0]), columns = taps_of(x, grid, grid.axes[1]);
  const Shape shape = {x.size(0), grid.axes[0].length, grid.axes[1].length, x.size(3)};
  const Shape i = axes_of(shape), extents = part(x.shape(), 1, 3), g = subscripts_of(extents);
  const auto blend = [&](const Taps& taps, const std::function<Array(const Array&)>& at) {
    const Array low = at(taps.low);
    return (low << kFractionBits) + (at(taps.high) - low) * taps.weight.cast(wide);
  };
  const Array sum = blend(rows, [&](const Array& row) {
    return blend(columns, [&](const Array& column) {
      return x.gather({row, column}, shape, extents, {{i[0], g[0], g[1], i[3]}}).cast(wide);
    });
  });
  return divide_rounding(sum, 2 * kFractionBits).cast(x.dtype());
}

Results resize_bilinear(const Call& call) {
  const Grid grid = grid_of<flat::Bilinear>(call);
  require(!grid.align_corners || !grid.half_pixel, "it cannot both align corners and use half-pixel centres");
  const Array x = call[0];
  if (!is_float(x.dtype()) && x.dtype() != DType::U8) return bilinear_codes(x, grid);
  const Alignment alignment = grid.align_corners ? Alignment::Corners
                              : grid.half_pixel  ? Alignment::Centres
                                                 : Alignment::Origins;
  const Array y =
      resize(x.cast(DType::F32), grid.axes, {.interpolation = Interpolation::Linear, .alignment = alignment});
  // LiteRT interpolates uint8 in floats.
  return x.dtype() == DType::U8 ? (y + 0.5).cast(DType::U8) : y;
}

}  // namespace

Operators resize_operators() {
  return {{"RESIZE_BILINEAR", resize_bilinear}, {"RESIZE_NEAREST_NEIGHBOR", resize_nearest}};
}

}  // namespace ingot::frontend::tflite
