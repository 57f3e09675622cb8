// Convolutions and pools, on tensors laid out as [batch, channels, spatial axes...] unless noted.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

/// How a window slides along one spatial axis.
struct WindowAxis {
  IndexExpr size;
  int64_t stride = 1;
  int64_t dilation = 1;
  IndexExpr before = 0;  ///< Padding.
  IndexExpr after = 0;
  bool round_up = false;  ///< A last window may overhang the padding, as long as it starts before it.
  bool is_same = false;   ///< Padded by `pad_to_same`.

  IndexExpr span() const { return (size - 1) * dilation + 1; }
  /// How many windows there are in an axis of `length`.
  IndexExpr count(const IndexExpr& length) const;
  /// The length that `windows` windows cover exactly.
  IndexExpr covered(const IndexExpr& windows) const { return (windows - 1) * stride + span() - before - after; }
  IndexExpr position(const IndexExpr& window, const IndexExpr& tap) const {
    return window * stride + tap * dilation - before;
  }
  /// Spreads `total` over both sides, with an odd one on the side named.
  void share_padding(const IndexExpr& total, bool odd_one_before);
  /// Pads so that there is one window per stride of `length`.
  void pad_to_same(const IndexExpr& length, bool odd_one_before);
};
using Window = std::vector<WindowAxis>;

/// Whether channels come before or after the spatial axes, in data and in weights.
enum class Channels : uint8_t { First, Last };

Shape sizes_of(const Window& window);
Shape window_counts(const Window& window, const Shape& lengths);

/// The weights are [output channels, input channels per group, window...].
Array convolve(const Array& x, const Array& weights, const Window& window, int64_t groups,
               Channels channels = Channels::First);
/// The weights are [input channels, output channels per group, window...].
Array convolve_transposed(const Array& x, const Array& weights, const Window& window, int64_t groups);
Array add_channel_bias(const Array& x, const std::optional<Array>& bias);
/// Sums [batch, channels * window taps, windows] into an image with these spatial sizes.
Array columns_to_image(const Array& columns, const Window& window, const Shape& lengths);

/// Padding takes no part.
Array pool(ScalarOp op, const Array& x, const Window& window, Channels channels = Channels::First);
/// Integers are rounded, ties away from zero.
Array average_pool(const Array& x, const Window& window, bool count_padding, Channels channels = Channels::First);
/// The row-major position in all of x of each window's first maximum.
Array max_pool_positions(const Array& x, const Array& maxima, const Window& window);

}  // namespace ingot::frontend
