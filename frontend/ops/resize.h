// Resampling on a regular grid, one axis after another.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

enum class Interpolation : uint8_t { Nearest, Linear, Cubic };

/// Where the output's positions lie in the input.
enum class Alignment : uint8_t {
  Centres,           ///< The pixels' outer edges coincide at the start.
  CentresSymmetric,  ///< The two images have the same middle.
  CentresOrFirst,    ///< As Centres, but a lone output lies on the first input.
  Corners,           ///< The first and the last pixels coincide.
  Origins,           ///< The first pixels coincide.
  CentresUnshifted,  ///< As Centres, half an input pixel later.
  Crop,              ///< As Corners, within a part of the input.
};

/// How the nearest pixel is chosen. The last goes down when enlarging and up when shrinking.
enum class Rounding : uint8_t { HalfDown, HalfUp, Down, Up, ByDirection };

// ONNX's names for the enumerators, in order.
std::vector<std::string> interpolation_names();
std::vector<std::string> alignment_names();
std::vector<std::string> rounding_names();

struct ResizeOptions {
  Interpolation interpolation = Interpolation::Nearest;
  Alignment alignment = Alignment::Centres;
  Rounding rounding = Rounding::HalfDown;
  double cubic_coefficient = -0.75;
  bool exclude_outside = false;  ///< Taps beyond the edge are dropped, rather than repeating it.
  bool antialias = false;
  double outside_crop = 0;  ///< The value where a crop leaves the input.
};

struct ResizeAxis {
  int axis;
  IndexExpr length;
  std::optional<double> scale;  ///< Only if it is not the ratio of the lengths.
  Arrays crop;                  ///< Two scalars: the start and end, as fractions of the input.
};

/// Each length is the size times the scale, rounded down.
std::vector<ResizeAxis> scaled_axes(const Array& x, const Ints& axes, const std::vector<double>& scales);
Array resize(const Array& x, const std::vector<ResizeAxis>& axes, const ResizeOptions& options);
/// Keys's cubic filter at a distance that is not negative.
Array cubic_filter(const Array& distance, double coefficient);

}  // namespace ingot::frontend
