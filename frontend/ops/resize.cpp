#include "frontend/ops/resize.h"

#include <algorithm>
#include <cmath>

#include "frontend/ops/activations.h"
#include "frontend/ops/fraction.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/size_checks.h"

namespace ingot::frontend {
namespace {

double as_real(const IndexExpr& size) { return static_cast<double>(size.constant()); }

/// How many times as long the output is, if that is a whole number whatever the size.
std::optional<int64_t> whole_factor(const ResizeAxis& axis, const IndexExpr& size) {
  const int64_t factor = axis.length.range().hi / size.range().hi;
  return factor > 0 && axis.length == factor * size ? std::optional(factor) : std::nullopt;
}

double scale_of(const ResizeAxis& axis, const IndexExpr& size) {
  if (axis.scale) return *axis.scale;
  const std::optional<int64_t> factor = whole_factor(axis, size);
  return factor ? static_cast<double>(*factor) : as_real(axis.length) / as_real(size);
}

Rounding rounding_for(const ResizeAxis& axis, const IndexExpr& size, Rounding rounding) {
  if (rounding != Rounding::ByDirection) return rounding;
  return scale_of(axis, size) < 1 ? Rounding::Up : Rounding::Down;
}

/// Where output `i` of `length` lies among `size` inputs, as a numerator and a denominator.
std::pair<IndexExpr, IndexExpr> exact_coordinate(const IndexExpr& i, const IndexExpr& size, const IndexExpr& length,
                                                 Alignment alignment) {
  switch (alignment) {
    case Alignment::Corners: return {i * (size - 1), max(length - 1, 1)};
    case Alignment::Origins: return {i * size, length};
    case Alignment::CentresUnshifted: return {(2 * i + 1) * size, 2 * length};
    case Alignment::CentresOrFirst: return {((2 * i + 1) * size - length) * min(length - 1, 1), 2 * length};
    default: return {(2 * i + 1) * size - length, 2 * length};
  }
}

IndexExpr round_ratio(const IndexExpr& numerator, const IndexExpr& denominator, Rounding rounding) {
  switch (rounding) {
    case Rounding::HalfDown: return ceil_div(2 * numerator - denominator, 2 * denominator);
    case Rounding::HalfUp: return floor_div(2 * numerator + denominator, 2 * denominator);
    case Rounding::Up: return ceil_div(numerator, denominator);
    default: return floor_div(numerator, denominator);
  }
}

/// One view, in integer arithmetic, so ties are exact.
Array nearest_view(const Array& x, const std::vector<ResizeAxis>& axes, const ResizeOptions& options) {
  Shape shape = x.shape();
  for (const ResizeAxis& each : axes) shape[each.axis] = each.length;
  Shape index = axes_of(shape);
  for (const ResizeAxis& each : axes) {
    const IndexExpr& size = x.size(each.axis);
    // Cancelled first, a run-time size needs no division.
    const auto factor = options.alignment == Alignment::Corners ? std::nullopt : whole_factor(each, size);
    const auto [numerator, denominator] =
        exact_coordinate(index[each.axis], factor ? 1 : size, factor ? *factor : each.length, options.alignment);
    const Rounding rounding = rounding_for(each, size, options.rounding);
    index[each.axis] = clamp(round_ratio(numerator, max(denominator, 1), rounding), 0, size - 1);
  }
  return x.view(shape, {index});
}

/// Where each output lies in the input.
Array coordinates(const Array& x, const ResizeAxis& axis, Alignment alignment, DType dtype) {
  const Array i = x.iota(dtype, {axis.length}, axes_of({axis.length})[0]);
  const Array size = number_like(i, x.size(axis.axis));
  const Array length = number_like(i, axis.length);
  const Array scale = axis.scale ? i.like(*axis.scale) : length / size;
  const Array unrounded = axis.scale ? size * scale : length;
  const auto if_lone = [&](const Array& lone, const Array& usual) {
    return axis.length.range().lo > 1 ? usual : where(equal(length, 1), lone, usual);
  };
  switch (alignment) {
    case Alignment::CentresSymmetric: return (i + (1 - length) / 2) / scale + (size - 1) / 2;
    case Alignment::Corners: return if_lone(i, i * (size - 1) / (length - 1));
    case Alignment::Origins: return i / scale;
    case Alignment::CentresUnshifted: return (i + 0.5) / scale;
    case Alignment::Crop: {
      const Array start = axis.crop[0].cast(dtype);
      // Multiplying first keeps whole positions exact.
      const Array span = (axis.crop[1].cast(dtype) - start) * (size - 1);
      return start * (size - 1) + if_lone((i + 0.5) * span, i * span / (unrounded - 1));
    }
    case Alignment::CentresOrFirst: return if_lone(i, (i + 0.5) / scale - 0.5);
    default: return (i + 0.5) / scale - 0.5;
  }
}

Array round_coordinates(const Array& at, Rounding rounding) {
  switch (rounding) {
    case Rounding::HalfDown: return (at - 0.5).map(ScalarOp::Ceil);
    case Rounding::HalfUp: return (at + 0.5).map(ScalarOp::Floor);
    case Rounding::Up: return at.map(ScalarOp::Ceil);
    default: return at.map(ScalarOp::Floor);
  }
}

Array within_axis(const Array& positions, const IndexExpr& size) {
  return less_equal(0, positions) & less_equal(positions, number_like(positions, size - 1));
}

Array take_clamped(const Array& x, const Array& positions, int axis) {
  const Array whole = positions.cast(DType::I32);
  return take(x, clip(whole, 0, number_like(whole, x.size(axis) - 1)), axis);
}

Array filter_axis(const Array& x, const ResizeAxis& axis, const Array& at, const ResizeOptions& options) {
  const bool cubic = options.interpolation == Interpolation::Cubic;
  const double narrowing = options.antialias ? std::min(scale_of(axis, x.size(axis.axis)), 1.0) : 1;
  const auto reach = static_cast<int64_t>(std::ceil((cubic ? 2 : 1) / narrowing));
  const Shape taps = {2 * reach, 1};
  const Array positions = at.map(ScalarOp::Floor) + x.iota(DType::F64, taps, axes_of(taps)[0] + 1 - reach);
  const Array distance = (positions - at).map(ScalarOp::Abs) * narrowing;
  Array weights = cubic ? cubic_filter(distance, options.cubic_coefficient) : relu(1 - distance);
  if (options.exclude_outside) weights = where(within_axis(positions, x.size(axis.axis)), weights, 0);
  if (options.exclude_outside || options.antialias) weights = weights / weights.sum({0});
  weights = weights.cast(x.dtype());

  const auto term = [&](int64_t tap) {
    const Array read = take_clamped(x, positions.pick(0, tap), axis.axis);
    return read * weights.pick(0, tap).along(axis.axis, x.rank());
  };
  Array total = term(0);
  for (int64_t tap = 1; tap < 2 * reach; ++tap) total = total + term(tap);
  return total;
}

Array resize_axis(const Array& x, const ResizeAxis& axis, const ResizeOptions& options) {
  if (axis.length == 0) return x.slice(axis.axis, 0, 0);
  const IndexExpr& size = x.size(axis.axis);
  // A scale such as 1.1 is stored as a float. Only in that precision does 11 / 1.1 come to 10 and pick that element.
  const bool nearest = options.interpolation == Interpolation::Nearest;
  const Array at = coordinates(x, axis, options.alignment, nearest && axis.scale ? DType::F32 : DType::F64);
  const Array y = nearest
                      ? take_clamped(x, round_coordinates(at, rounding_for(axis, size, options.rounding)), axis.axis)
                      : filter_axis(x, axis, at, options);
  if (options.alignment != Alignment::Crop) return y;
  return where(within_axis(at, size).along(axis.axis, x.rank()), y, options.outside_crop);
}

// The last axis is read an element at a time, so it goes when the tensor is smallest.
std::vector<ResizeAxis> cheapest_order(const Array& x, std::vector<ResizeAxis> axes) {
  std::ranges::stable_sort(axes, {}, [&](const ResizeAxis& each) {
    const bool shrinks = each.length.range().hi < x.size(each.axis).range().hi;
    return each.axis == x.rank() - 1 ? 0 : shrinks ? -1 : 1;
  });
  return axes;
}

/// The size times the scale, in float and rounded down.
IndexExpr scaled_run_time_size(const Array& x, const IndexExpr& size, double scale) {
  const std::optional<Fraction> factor = fraction_of(scale);
  if (const auto product = factor ? apply_to_fractions(ScalarOp::Mul, {{size}, *factor}) : std::nullopt) {
    return truncate(*product);
  }
  const auto scaled = [&](int64_t n) {
    return Tensor::scalar(DType::I64, static_cast<float>(n) * static_cast<float>(scale)).as_int();
  };
  return x.builder().symbol((x.iota(DType::F32, {}, size) * scale).cast(DType::I64).value(),
                            {scaled(size.range().lo), scaled(size.range().hi)});
}

}  // namespace

std::vector<std::string> interpolation_names() { return {"nearest", "linear", "cubic"}; }

std::vector<std::string> alignment_names() {
  return {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
          "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"};
}

std::vector<std::string> rounding_names() { return {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}; }

std::vector<ResizeAxis> scaled_axes(const Array& x, const Ints& axes, const std::vector<double>& scales) {
  require(scales.size() == axes.size(), "there are ", scales.size(), " scales for ", axes.size(), " axes");
  std::vector<ResizeAxis> resized;
  for (size_t k = 0; k < axes.size(); ++k) {
    const int axis = static_cast<int>(axes[k]);
    const double scale = scales[k];
    require(scale > 0 && scale <= kMaxElements, "the scale of axis ", axis, " is out of range");
    if (scale == std::floor(scale)) {
      resized.push_back({axis, x.size(axis) * static_cast<int64_t>(scale)});
      continue;
    }
    if (!x.size(axis).is_constant()) {
      resized.push_back({axis, scaled_run_time_size(x, x.size(axis), scale), scale});
      continue;
    }
    // In float, as ONNX's shape inference has it: ten times the float nearest to 0.7 is then 7, not just under.
    const float length = static_cast<float>(x.size(axis).constant()) * static_cast<float>(scale);
    const bool whole = length == std::floor(length);
    resized.push_back({axis, Tensor::scalar(DType::I64, length).as_int(), whole ? std::nullopt : std::optional(scale)});
  }
  return resized;
}

Array resize(const Array& x, const std::vector<ResizeAxis>& axes, const ResizeOptions& options) {
  const bool crops = options.alignment == Alignment::Crop;
  const bool nearest = options.interpolation == Interpolation::Nearest;
  const bool via_floats = !nearest && !is_float(x.dtype());
  Array y = via_floats ? x.cast(size_of(x.dtype()) < 4 ? DType::F32 : DType::F64) : x;
  std::vector<ResizeAxis> viewed;
  for (const ResizeAxis& axis : crops ? axes : cheapest_order(x, axes)) {
    if (!crops && !axis.scale && axis.length == x.size(axis.axis)) continue;
    require(check_at_most(x.builder(), 0, axis.length) && x.size(axis.axis) != 0, "cannot resize axis ", axis.axis,
            " from ", x.size(axis.axis), " to ", axis.length);
    if (nearest && !crops && !axis.scale) {
      viewed.push_back(axis);
    } else {
      y = resize_axis(y, axis, options);
    }
  }
  if (!viewed.empty()) y = nearest_view(y, viewed, options);
  return via_floats ? y.map(ScalarOp::Round).cast(x.dtype()) : y;
}

Array cubic_filter(const Array& distance, double coefficient) {
  const Array near = (distance * (coefficient + 2) - (coefficient + 3)) * distance * distance + 1;
  const Array far = (((distance - 5) * distance + 8) * distance - 4) * coefficient;
  return where(less_equal(distance, 1), near, where(less(distance, 2), far, 0));
}

}  // namespace ingot::frontend
