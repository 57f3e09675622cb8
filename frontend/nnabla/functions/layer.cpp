// Matrix products, convolutions and pools.
#include "frontend/nnabla/functions/layer.h"

#include "frontend/nnabla/function_table.h"
#include "frontend/ops/activations.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/sampling.h"

namespace ingot::frontend::nnabla {
namespace {

using enum ScalarOp;

/// The data and weights of any convolution, with their channels first.
struct Convolved {
  Convolved(Call& call, const Array& filters, bool pads = true)
      : images(call[0], filters.rank() - 2, call.flag("channel_last")),
        x(images.plain(call[0])),
        weights(call.flag("channel_last") ? filters.move_axis(filters.rank() - 1, 1) : filters) {
    const int axes = weights.rank() - 2, rank = call.stored(0).rank(), base = rank - axes - 1;
    require(base >= 0 && resolve_axis(call.integer("base_axis", base), rank) == base, "the weights, ", *filters.value(),
            ", do not fit the input, ", *call.stored(0).value(), ", and its base axis");
    const Ints strides = call.per_axis("stride", axes, 1), dilations = call.per_axis("dilation", axes, 1);
    const Ints padding = pads ? call.per_axis("pad", axes, 0) : Ints(axes, 0);
    for (int axis = 0; axis < axes; ++axis)
      window.push_back({weights.size(axis + 2), strides[axis], dilations[axis], padding[axis], padding[axis]});
  }

  Array finish(const Array& y, const std::optional<Array>& bias) const {
    return images.restore(add_channel_bias(y, bias));
  }

  Images images;
  Array x, weights;
  Window window;
};

Array depthwise_convolution(Call& call) {
  const Convolved layer(call, call[1].unsqueeze(1));
  const int64_t channels = layer.x.size(1).constant();
  require(layer.weights.size(0) == channels * call.count("multiplier"), "the weights do not fit the multiplier");
  return layer.finish(convolve(layer.x, layer.weights, layer.window, channels), call.optional(2));
}

Array deconvolution(Call& call) {
  Convolved layer(call, call[1]);
  const Ints extra = call.per_axis("output_padding", layer.window.size(), 0);
  for (size_t axis = 0; axis < extra.size(); ++axis) layer.window[axis].after = layer.window[axis].after - extra[axis];
  const Array y = convolve_transposed(layer.x, layer.weights, layer.window, call.count("group"));
  return layer.finish(y, call.optional(2));
}

Array depthwise_deconvolution(Call& call) {
  const Convolved layer(call, call[1].unsqueeze(1));
  const int64_t groups = exact_div(layer.x.size(1), call.count("divisor"), "the number of channels").constant();
  const Array y = convolve_transposed(layer.x, layer.weights, layer.window, groups);
  return layer.finish(y, call.optional(2));
}

Array deformable_convolution(Call& call) {
  const Convolved layer(call, call[1]);
  const bool masked = call.input_count() > 3 && call[3].rank() > 1;
  const Array offsets = layer.images.plain(call[2]);
  const auto mask = masked ? std::optional(layer.images.plain(call[3])) : std::nullopt;
  const Array y = convolve_deformed(layer.x, layer.weights, offsets, mask, layer.window, call.count("group"),
                                    call.count("deformable_group"));
  return layer.finish(y, call.optional(masked ? 4 : 3));
}

/// It has either one amount for each spatial axis, or one for each side.
Array padded_for_fusion(Call& call, const Array& x) {
  const size_t axes = x.rank() - 2, sides = call.ints("pad").size() == 2 * axes ? 2 : 1;
  const Ints amounts = call.per_axis("pad", sides * axes, 0);
  Shape before(2, 0), after(2, 0);
  for (size_t axis = 0; axis < axes; ++axis) {
    before.emplace_back(amounts[sides * axis]);
    after.emplace_back(amounts[sides * axis + sides - 1]);
  }
  return pad(x, before, after, call.choice<PadMode>("pad_mode", {"constant", "reflect", "repeat"}),
             Tensor::scalar(DType::F32, call.real("constant_value")));
}

Array fused_activation(Call& call, const Array& x) {
  const Reals arguments = call.reals("nonlinearity_args");
  const int kind = call.choice("nonlinearity", {"identity", "relu", "relu6", "sigmoid", "tanh", "leaky_relu", "elu"});
  require(kind < 5 || arguments.size() == 1, "its nonlinearity takes one argument");
  switch (kind) {
    case 0: return x;
    case 1: return relu(x);
    case 2: return clip(x, 0, 6);
    case 3: return x.map(Sigmoid);
    case 4: return x.map(Tanh);
    case 5: return leaky_relu(x, arguments[0]);
    default: return elu(x, arguments[0]);
  }
}

/// After the weights come a bias or a batch norm's four inputs, and then a residual.
Array fused_convolution(Call& call) {
  const Convolved layer(call, call[1], /*pads=*/false);
  const bool normalizes = call.input_count() >= 6, biased = call.input_count() > 2 && call[2].rank() == 1;
  const Array sums = convolve(padded_for_fusion(call, layer.x), layer.weights, layer.window, call.count("group"));
  Array y = layer.finish(sums, biased ? call.optional(2) : std::nullopt);
  const int channels = call.flag("channel_last") ? y.rank() - 1 : y.rank() - layer.weights.rank() + 1;
  if (normalizes) y = batch_normalization(call, y, channels, 2)[0];
  call.ignore({"eps", "batch_stat"});  // Files have them without a batch norm too.
  if (const std::optional<Array> residual = call.optional(normalizes ? 6 : biased ? 3 : 2)) y = y + *residual;
  return fused_activation(call, y);
}

/// Each output pixel has a vertical and a horizontal kernel of its own.
Array adaptive_separable_convolution(Call& call) {
  const Array x = call[0], down = call[1], across = call[2];
  for (const Array& each : {x, down, across}) require_rank(each, 4, "an input");
  const Shape taps = {down.size(1), across.size(1)};
  const Shape pixels = window_counts({{taps[0]}, {taps[1]}}, part(x.shape(), 2));
  const auto cropped = [&](const Array& kernel, int axis) {
    require(at_most(pixels[0], kernel.size(2)) && at_most(pixels[1], kernel.size(3)), "a kernel has too few pixels");
    return kernel.slice(2, 0, pixels[0]).slice(3, 0, pixels[1]).unsqueeze(axis);
  };
  const Array columns = cropped(down, 2), kernels = columns * cropped(across, 1);
  require(kernels.size(0) == x.size(0), "the kernels are for another batch size");
  const Shape shape = joined({part(x.shape(), 0, 2), pixels}), i = axes_of(shape), r = reduction_axes_of(taps);
  return contract(x, kernels, shape, taps, {{i[0], i[1], i[2] + r[0], i[3] + r[1]}}, {{i[0], r[0], r[1], i[2], i[3]}});
}

/// Multiplies each patch of one image, channels last, by the patches around it in another.
Array patch_correlation(Call& call) {
  const Array a = call[0], b = call[1];
  require_rank(a, 4, "the first input");
  require_shape(b, a.shape(), "the second input");
  const Ints patch = call.per_axis("patch", 2, 1), steps = call.per_axis("patch_step", 2, 1);
  const Ints reach = call.per_axis("shift", 2, 0), shift_steps = call.per_axis("shift_step", 2, 1);
  const Ints padding = call.per_axis("padding", 4, 0);
  const Window window = {{patch[0], steps[0], 1, padding[0], padding[1]},
                         {patch[1], steps[1], 1, padding[2], padding[3]}};
  const Shape shifts = {2 * reach[0] / shift_steps[0] + 1, 2 * reach[1] / shift_steps[1] + 1};
  const Shape shape = joined({{a.size(0)}, window_counts(window, part(a.shape(), 1, 3)), shifts});
  const Shape extents = {patch[0], patch[1], a.size(3)}, i = axes_of(shape), r = reduction_axes_of(extents);
  const auto access = [&](int64_t moves) {
    Access read{{i[0], 0, 0, r[2]}};
    for (const int axis : {0, 1}) {
      const IndexExpr shift = i[axis + 3] * shift_steps[axis] - reach[axis];
      read.index[axis + 1] = window[axis].position(i[axis + 1], r[axis]) + shift * moves;
      read.keep_within(read.index[axis + 1], a.size(axis + 1));
    }
    return read;
  };
  return contract(a, b, shape, extents, access(0), access(1));
}

/// A pool's data, with its channels first.
struct Pooled {
  Pooled(Call& call, const Array& data)
      : kernel(call.ints("kernel")),
        images(data, static_cast<int>(kernel.size()), call.flag("channel_last")),
        x(images.plain(data)) {
    call.per_axis("kernel", kernel.size(), 1);
    const Ints strides = call.ints("stride", kernel);
    call.per_axis("stride", kernel.size(), 1);
    const Ints padding = call.per_axis("pad", kernel.size(), 0);
    for (size_t axis = 0; axis < kernel.size(); ++axis) {
      // Unless the border is ignored, a window starts wherever there is an element left.
      const int64_t after = call.flag("ignore_border") ? padding[axis] : kernel[axis] - 1;
      window.push_back({kernel[axis], strides[axis], 1, padding[axis], after});
    }
  }

  Ints kernel;
  Images images;
  Array x;
  Window window;
};

Function pooling(ScalarOp op) {
  return [=](Call& call) {
    const Pooled layer(call, call[0]);
    return layer.images.restore(pool(op, layer.x, layer.window));
  };
}

/// The padding may count, but what a window reaches beyond that never does.
Array average_pooling(Call& call) {
  Pooled layer(call, call[0]);
  if (call.flag("including_pad")) {
    Shape amounts(2, 0);
    for (WindowAxis& axis : layer.window) {
      amounts.push_back(std::exchange(axis.before, 0));
      axis.after = axis.after - amounts.back();
    }
    layer.x = pad(layer.x, amounts, amounts);
  }
  return layer.images.restore(average_pool(layer.x, layer.window, /*count_padding=*/false));
}

/// Networks use it to put values back where a pool found its maxima.
Array max_pooling_backward(Call& call) {
  const Pooled layer(call, call[1]);
  const Array positions = max_pool_positions(layer.x, pool(Max, layer.x, layer.window), layer.window);
  const Array values = layer.images.plain(call[0]);
  require_shape(values, positions.shape(), "the first input");
  const Shape line = {element_count(positions.shape())};
  const Array zeros = values.like(0).broadcast({element_count(layer.x.shape())}), where_to = positions.reshape(line);
  return layer.images.restore(scatter_along(Add, zeros, where_to, values.reshape(line), 0).reshape(layer.x.shape()));
}

Array global_average_pooling(Call& call) {
  const Array x = call[0];
  require(x.rank() <= 4, "the input has more than 4 axes");
  return x.mean(axis_range(2, x.rank())).reshape({x.size(0), x.size(1), 1, 1});
}

Array unpooling(Call& call) {
  const Ints kernel = call.ints("kernel");
  const Images images(call[0], static_cast<int>(kernel.size()), call.flag("channel_last"));
  Array x = images.plain(call[0]);
  for (int axis = 2; axis < x.rank(); ++axis) x = repeat(x, axis, kernel[axis - 2], x.size(axis) * kernel[axis - 2]);
  return images.restore(x);
}

Array batch_matmul(Call& call) {
  const Array a = call[0];
  return matmul(a, call[1], call.flag("transpose_a"), call.flag("transpose_b"));
}

Array batch_cholesky(Call& call) {
  const Array lower = cholesky(call[0]);
  return call.flag("upper") ? lower.move_axis(lower.rank() - 1, lower.rank() - 2) : lower;
}

Function with_weights(Array (*layer)(Call&, const Array&, const std::optional<Array>&)) {
  return [=](Call& call) {
    const Array weights = call[1];
    return layer(call, weights, call.optional(2));
  };
}

}  // namespace

Images::Images(const Array& x, int spatial_axes, bool channel_last)
    : spatial_axes_(spatial_axes), channel_last_(channel_last), has_channels_(x.rank() > spatial_axes) {
  require(spatial_axes > 0 && x.rank() >= spatial_axes + (channel_last ? 1 : 0), *x.value(), " cannot have ",
          spatial_axes, " spatial axes");
  batch_ = part(x.shape(), 0, std::max(x.rank() - spatial_axes - 1, 0));
}

Array Images::plain(const Array& x) const {
  const Shape image = part(x.shape(), static_cast<int>(batch_.size()));
  const Array batched = x.reshape(joined({{element_count(batch_)}, Shape(has_channels_ ? 0 : 1, 1), image}));
  return channel_last_ ? batched.move_axis(spatial_axes_ + 1, 1) : batched;
}

Array Images::restore(const Array& y) const {
  const Array laid_out = channel_last_ ? y.move_axis(1, spatial_axes_ + 1) : y;
  return laid_out.reshape(joined({batch_, part(laid_out.shape(), has_channels_ ? 1 : 2)}));
}

Array affine(Call& call, const Array& weights, const std::optional<Array>& bias) {
  const Array x = call[0];
  const int base =
      resolve_axis(call.integer("base_axis", element_count(x.shape()) == weights.size(0) ? 0 : 1), x.rank());
  const Array rows = to_matrix(x, base), product = matmul(rows, to_matrix(weights, 1));
  if (bias) require_shape(*bias, part(weights.shape(), 1), "the bias");
  const Array y = bias ? product + bias->reshape({product.size(1)}) : product;
  return y.reshape(joined({part(x.shape(), 0, base), part(weights.shape(), 1)}));
}

Array convolution(Call& call, const Array& weights, const std::optional<Array>& bias) {
  const Convolved layer(call, weights);
  return layer.finish(convolve(layer.x, layer.weights, layer.window, call.count("group")), bias);
}

Functions layer_functions() {
  return {
      {"AdaptiveSeparableConvolution", adaptive_separable_convolution},
      {"Affine", with_weights(affine)},
      {"AveragePooling", average_pooling},
      {"BatchCholesky", batch_cholesky},
      {"BatchDet", [](Call& call) { return determinant(call[0]); }},
      {"BatchInv", [](Call& call) { return inverse(call[0]); }},
      {"BatchLogdet", [](Call& call) { return determinant(call[0]).map(Abs).map(Log); }},
      {"BatchMatmul", batch_matmul},
      {"Convolution", with_weights(convolution)},
      {"Deconvolution", deconvolution},
      {"DeformableConvolution", deformable_convolution},
      {"DepthwiseConvolution", depthwise_convolution},
      {"DepthwiseDeconvolution", depthwise_deconvolution},
      {"Einsum", [](Call& call) { return einsum(call.text("equation"), call.inputs()); }},
      {"FusedConvolution", fused_convolution},
      {"GlobalAveragePooling", global_average_pooling},
      {"MaxPooling", pooling(Max)},
      {"MaxPoolingBackward", max_pooling_backward},
      {"PatchCorrelation", patch_correlation},
      {"SumPooling", pooling(Add)},
      {"Unpooling", unpooling},
  };
}

}  // namespace ingot::frontend::nnabla
