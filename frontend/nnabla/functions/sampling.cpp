// Functions that read an image between its pixels.
#include "frontend/ops/sampling.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

#include "frontend/nnabla/function_table.h"
#include "frontend/nnabla/functions/layer.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/tables.h"
#include "ir/limits.h"

namespace ingot::frontend::nnabla {
namespace {

/// nnabla finds the pixel in floats, whose rounding decides at a pixel's edge.
Array nearest_along(Call& call, const Array& x, int axis, int64_t length) {
  const int64_t size = x.size(axis).constant();
  require(size > 0, "the input is empty");
  const bool centres = call.flag("half_pixel_for_nn"), shifted = call.flag("half_pixel");
  const int64_t less_one = call.flag("align_corners") && !centres ? 1 : 0;
  const float scale =
      length > 1 || centres ? static_cast<float>(size - less_one) / static_cast<float>(length - less_one) : 0;
  Ints pixels;
  bool repeats = length % size == 0;
  for (int64_t i = 0; i < length; ++i) {
    const float at = scale * (static_cast<float>(i) + (centres || shifted ? 0.5F : 0));
    pixels.push_back(std::min(static_cast<int64_t>(shifted && !centres ? std::max(at - 0.5F, 0.0F) : at), size - 1));
    repeats = repeats && pixels.back() == i / (length / size);
  }
  return repeats ? repeat(x, axis, length / size, length) : take(x, integer_table(x, pixels, DType::I32), axis);
}

Array interpolate(Call& call) {
  const Ints lengths = call.per_axis("output_size", call.ints("output_size").size(), 1);
  const Images images(call[0], static_cast<int>(lengths.size()), call.flag("channel_last"));
  const bool corners = call.flag("align_corners"), centres = call.flag("half_pixel");
  require(!corners || !centres, "it cannot have both 'align_corners' and 'half_pixel'");
  Array x = images.plain(call[0]);
  std::vector<ResizeAxis> axes;
  for (int axis = 2; axis < x.rank(); ++axis) {
    require(lengths[axis - 2] <= kMaxListLength, "it gives at most ", kMaxListLength, " pixels along an axis");
    axes.push_back({axis, lengths[axis - 2]});
  }
  if (call.choice("mode", {"linear", "nearest"}) == 1) {
    for (const ResizeAxis& each : axes) x = nearest_along(call, x, each.axis, each.length.constant());
    return images.restore(x);
  }
  call.ignore({"half_pixel_for_nn"});
  const Alignment alignment = corners ? Alignment::Corners : centres ? Alignment::CentresOrFirst : Alignment::Origins;
  return images.restore(resize(x, axes, {Interpolation::Linear, alignment}));
}

Array onnx_resize(Call& call) {
  const Array x = call[0];
  const ResizeOptions options = {
      .interpolation = call.choice<Interpolation>("mode", interpolation_names()),
      .alignment = call.choice<Alignment>("coordinate_transformation_mode", alignment_names()),
      .rounding = call.choice<Rounding>("nearest_mode", rounding_names()),
      .cubic_coefficient = call.real("cubic_coeff_a"),
      .exclude_outside = call.flag("exclude_outside"),
      .outside_crop = call.real("extrapolation_value")};
  const Reals scales = call.reals("scales"), region = call.reals("roi");
  const Ints sizes = call.ints("sizes");
  require(scales.empty() != sizes.empty(), "it needs either scales or sizes");
  std::vector<ResizeAxis> axes = scaled_axes(x, axis_range(0, x.rank()), sizes.empty() ? scales : Reals(x.rank(), 1));
  // The batch keeps its size, whichever the network was saved with.
  if (!sizes.empty()) call.per_axis("sizes", axes.size(), 1);
  for (auto [axis, size] : llvm::zip(axes, sizes)) {
    if (axis.axis > 0 || call.stated_shape().empty() || call.stated_shape()[0] > 0) axis.length = size;
    if (axis.length != size) call.note_whole_batch();
  }
  if (options.alignment == Alignment::Crop) {
    require(region.size() == 2 * axes.size(), "the region needs a start and an end for each axis");
    for (ResizeAxis& each : axes) each.crop = {x.like(region[each.axis]), x.like(region[each.axis + axes.size()])};
  }
  return resize(x, axes, options);
}

Array warp_by_grid(Call& call) {
  const Array grid = call[1];
  const Images images(call[0], grid.rank() - 2, call.flag("channel_last"));
  const Sampling how = {
      call.choice("mode", {"linear", "nearest"}) == 0 ? Interpolation::Linear : Interpolation::Nearest,
      call.choice<Border>("padding_mode", {"zero", "repeat", "reflect"}), call.flag("align_corners"),
      /*ties_away=*/true};
  return images.restore(grid_sample(images.plain(call[0]), grid, how));
}

/// The flow's two channels are how far across and how far down each pixel's source lies.
Array warp_by_flow(Call& call) {
  const Array x = call[0], flow = call[1];
  require_rank(x, 4, "the input");
  require_shape(flow, replaced(x.shape(), 1, 2), "the flow");
  const auto source = [&](int axis) {
    const Array own = x.positions(axis, DType::F32);
    return own + flow.slice(1, 3 - axis, 1);
  };
  return sample(x, {source(2), source(3)}, {});
}

/// Each box is its image's position in the batch, then its left, top, right and bottom.
Array align_regions(Call& call) {
  const Images images(call[0], 2, call.flag("channel_last"));
  const Array boxes = call[1];
  require_shape(boxes, {boxes.size(0), 5}, "the list of boxes");
  const Reals scale = call.reals("spatial_scale").empty() ? Reals{1, 1} : call.reals("spatial_scale");
  require(scale.size() == 2 && call.stored(0).rank() == 4, "it takes a batch of images, and a scale for each axis");
  const Array scales = table_like(boxes, {4}, {scale[1], scale[0], scale[1], scale[0]});
  const Array regions = boxes.slice(1, 1, 4) * scales, sources = boxes.pick(1, 0).cast(DType::I64);
  const RoiAlignOptions options = {to_shape(call.per_axis("output_size", 2, 1)),
                                   std::max<int64_t>(call.integer("sampling_ratio"), 0)};
  const Array y = roi_align(images.plain(call[0]), regions, sources, options);
  return call.flag("channel_last") ? y.move_axis(1, 3) : y;
}

/// With nothing left to chance, Neural Network Console uses it to scale images.
Array augment(Call& call) {
  const Images images(call[0], 2, /*channel_last=*/false);
  const Array x = images.plain(call[0]);
  const Shape shape = call.shape();
  require(shape.size() >= 2, "attribute 'shape' needs a height and a width");
  const Shape lengths = part(shape, static_cast<int>(shape.size()) - 2);
  const double scale = call.real("min_scale", 1);
  const Ints padding = call.per_axis("pad", 2, 0);
  bool fixed = scale == call.real("max_scale", 1) && call.real("aspect_ratio", 1) == 1 && call.real("contrast", 1) == 1;
  for (const char* name : {"angle", "distortion", "flip_lr", "flip_ud", "brightness", "noise"})
    fixed &= !call.flag(name);
  Arrays sources;
  for (const int axis : {0, 1}) {
    const auto scaled = static_cast<double>(x.size(axis + 2).constant() + 2 * padding[axis]) * scale;
    fixed &= std::abs(scaled / static_cast<double>(lengths[axis].constant()) - 1) < 1e-6;
    const Array pixels =
        x.iota(DType::F32, lengths, axes_of(lengths)[axis]) / scale - static_cast<double>(padding[axis]);
    sources.push_back(pixels.reshape(joined({{1, 1}, lengths})));
  }
  require(fixed,
          "it changes or crops images at random, which is not supported; leave it out of networks for inference");
  return images.restore(sample(x, sources, {}));
}

}  // namespace

Functions sampling_functions() {
  return {
      {"AffineGrid", [](Call& call) { return affine_grid(call[0], call.shape("size"), call.flag("align_corners")); }},
      {"ImageAugmentation", augment},
      {"Interpolate", interpolate},
      {"ONNXResize", onnx_resize},
      {"RoiAlign", align_regions},
      {"WarpByFlow", warp_by_flow},
      {"WarpByGrid", warp_by_grid},
  };
}

}  // namespace ingot::frontend::nnabla
