// Operators that read an image between its pixels.
#include "frontend/ops/sampling.h"

#include <algorithm>
#include <cmath>

#include "frontend/onnx/operator_table.h"
#include "ir/limits.h"

namespace ingot::frontend {
namespace {

Reals reals_input(NodeContext& node, int position) {
  const Tensor tensor = node.constant_input(position);
  check_rank(tensor.size());  // There is one for each axis.
  Reals values;
  for (int64_t i = 0; i < tensor.size(); ++i) values.push_back(tensor.as_double(i));
  return values;
}

std::vector<ResizeAxis> sized_axes(NodeContext& node, const Array& x, const Ints& axes) {
  const Shape sizes = node.shape_input(3);
  require(sizes.size() == axes.size(), "there are ", sizes.size(), " sizes for ", axes.size(), " axes");
  std::vector<ResizeAxis> resized;
  for (size_t k = 0; k < axes.size(); ++k) resized.push_back({static_cast<int>(axes[k]), sizes[k]});
  const int policy =
      node.opset() >= 18 ? node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"}) : 0;
  if (policy == 0 || axes.empty()) return resized;

  const auto size_of_axis = [&](const ResizeAxis& each) { return static_cast<double>(x.size(each.axis).constant()); };
  Reals ratios;
  for (const ResizeAxis& each : resized)
    ratios.push_back(static_cast<double>(each.length.constant()) / size_of_axis(each));
  const double scale = policy == 1 ? std::ranges::min(ratios) : std::ranges::max(ratios);
  for (size_t k = 0; k < resized.size(); ++k) {
    if (ratios[k] == scale) continue;
    resized[k].length = Tensor::scalar(DType::I64, std::round(scale * size_of_axis(resized[k]))).as_int();
    resized[k].scale = scale;
  }
  return resized;
}

/// Upsample, and Resize in opset 10.
Array upsample(NodeContext& node) {
  const Array x = node.input(0);
  const Reals scales = node.opset() < 9 ? node.attribute<Reals>("scales").value_or(Reals{}) : reals_input(node, 1);
  const auto interpolation = node.choice<Interpolation>("mode", {"nearest", "linear"});
  return resize(x, scaled_axes(x, axis_range(0, x.rank()), scales),
                {interpolation, Alignment::Origins, Rounding::ByDirection});
}

ResizeOptions resize_options(NodeContext& node) {
  return {node.choice<Interpolation>("mode", interpolation_names()),
          node.choice<Alignment>("coordinate_transformation_mode", alignment_names()),
          node.choice<Rounding>("nearest_mode", rounding_names()),
          node.real("cubic_coeff_a", -0.75),
          node.flag("exclude_outside"),
          node.opset() >= 18 && node.flag("antialias"),
          node.real("extrapolation_value", 0)};
}

Array onnx_resize(NodeContext& node) {
  const Array x = node.input(0);
  const ResizeOptions options = resize_options(node);
  Ints axes = axis_range(0, x.rank());
  if (node.opset() >= 18) axes = resolve_axes(node.ints("axes", axes), x.rank());
  // Opset 11 has no way to leave an input out but to make it empty.
  const auto given = [&](int position) {
    return node.has_input(position) && element_count(node.input(position).shape()) != 0;
  };
  const bool has_region = given(1);
  require(given(2) != given(3), "it needs either scales or sizes");
  if (given(2) && node.opset() >= 18) node.ignore("keep_aspect_ratio_policy");  // It concerns only sizes.

  std::vector<ResizeAxis> resized = given(2) ? scaled_axes(x, axes, reals_input(node, 2)) : sized_axes(node, x, axes);
  if (options.alignment == Alignment::Crop) {
    const int64_t count = std::ssize(axes);
    require(has_region && node.input(1).shape() == Shape{2 * count},
            "the region needs a start and an end for each axis");
    for (int64_t k = 0; k < count; ++k) resized[k].crop = {node.input(1).pick(0, k), node.input(1).pick(0, count + k)};
  }
  return resize(x, resized, options);
}

Array onnx_grid_sample(NodeContext& node) {
  const Texts modes = node.opset() < 20 ? Texts{"bilinear", "nearest", "bicubic"} : Texts{"linear", "nearest", "cubic"};
  const std::vector interpolations = {Interpolation::Linear, Interpolation::Nearest, Interpolation::Cubic};
  return grid_sample(
      node.input(0), node.input(1),
      {interpolations[node.choice("mode", modes)],
       node.choice<Border>("padding_mode", {"zeros", "border", "reflection"}), node.flag("align_corners")});
}

Array onnx_affine_grid(NodeContext& node) {
  return affine_grid(node.input(0), part(node.shape_input(1), 2), node.flag("align_corners"));
}

Array onnx_roi_align(NodeContext& node) {
  const RoiAlignOptions options = {
      {node.integer("output_height", 1), node.integer("output_width", 1)},
      node.integer("sampling_ratio", 0),
      node.real("spatial_scale", 1),
      node.opset() >= 16 && node.choice("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == 0,
      node.choice("mode", {"avg", "max"}) == 1};
  return roi_align(node.input(0), node.input(1), node.input(2), options);
}

Array onnx_max_roi_pool(NodeContext& node) {
  return max_roi_pool(node.input(0), node.input(1), node.ints("pooled_shape"), node.real("spatial_scale", 1));
}

}  // namespace

Operators sampling_operators() {
  return {
      {"AffineGrid", 20, onnx_affine_grid},
      {"GridSample", 16, onnx_grid_sample},
      {"MaxRoiPool", 1, onnx_max_roi_pool},
      {"Resize", 10, upsample},
      {"Resize", 11, onnx_resize},
      {"RoiAlign", 10, onnx_roi_align},
      {"Upsample", 7, upsample},
  };
}

}  // namespace ingot::frontend
