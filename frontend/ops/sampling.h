// Reading [batch, channels, spatial axes...] between its pixels, at coordinates that a tensor gives.
#pragma once

#include "frontend/ops/resize.h"
#include "frontend/ops/windows.h"

namespace ingot::frontend {

/// What lies beyond an image's edge.
enum class Border : uint8_t { Zeros, Edge, Reflect };

struct Sampling {
  Interpolation interpolation = Interpolation::Linear;
  Border border = Border::Edge;
  bool align_corners = false;  ///< An image ends at the centres of its corner pixels, rather than their outer edges.
  bool ties_away = false;      ///< The nearest pixel at a tie is the one away from zero, rather than the even one.
};

/// Takes one array of coordinates in pixels for each spatial axis, each [batch, 1, output axes...].
Array sample(const Array& x, const Arrays& coordinates, const Sampling& how);
/// The grid is [batch, output axes..., coordinates], the coordinates running from -1 to 1, last axis first.
Array grid_sample(const Array& x, const Array& grid, const Sampling& how);
/// The grid for `grid_sample` that the matrices [batch, axes, axes + 1] make of a regular one.
Array affine_grid(const Array& matrices, const Shape& lengths, bool align_corners);

struct RoiAlignOptions {
  Shape bins;           ///< Rows and columns of the output.
  int64_t samples = 0;  ///< Per bin and axis. With 0, one for each pixel of the bin.
  double scale = 1;     ///< From the regions' coordinates to pixels.
  bool half_pixel = true;
  bool maximum = false;  ///< Takes the largest weighted pixel instead of the mean.
};

/// Pools each of the regions, [regions, 4] as left, top, right and bottom, from the image that `images` names.
Array roi_align(const Array& x, const Array& regions, const Array& images, const RoiAlignOptions& options);

/// A convolution whose taps are moved by `offsets`, [batch, offset groups * taps * axes, windows...], and weighted by
/// `mask`, [batch, offset groups * taps, windows...].
Array convolve_deformed(const Array& x, const Array& weights, const Array& offsets, const std::optional<Array>& mask,
                        const Window& window, int64_t groups, int64_t offset_groups);

/// The maxima of a grid of bins over each region, or zero for an empty bin. A region is a row of a position in the
/// batch, then the left, top, right and bottom, which `scale` turns into pixels.
Array max_roi_pool(const Array& x, const Array& regions, const Ints& bins, double scale);

}  // namespace ingot::frontend
