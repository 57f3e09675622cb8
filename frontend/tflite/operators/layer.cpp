// Convolutions, matrix products and pools.
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/tables.h"
#include "frontend/ops/windows.h"
#include "frontend/tflite/operator_table.h"
#include "frontend/tflite/quantized.h"

namespace ingot::frontend::tflite {
namespace {

enum Padding : uint8_t { kSame, kValid };

Window window_of(const Shape& lengths, const Shape& sizes, const Ints& strides, const Ints& dilations, int padding) {
  require(padding == kSame || padding == kValid, "there is no padding number ", padding);
  Window window;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    require(strides[axis] > 0 && dilations[axis] > 0 && at_most(1, sizes[axis]),
            "the window's sizes, strides and dilations must be positive");
    WindowAxis& each = window.emplace_back(WindowAxis{sizes[axis], strides[axis], dilations[axis]});
    if (padding == kSame) each.pad_to_same(lengths[axis], /*odd_one_before=*/false);
  }
  return window;
}

Shape spatial(const Array& x) { return part(x.shape(), 1, x.rank() - 1); }

/// A sum of products of data and weights, whose last axis is the weights' channels.
struct Layer {
  size_t data = 0, weights = 1, bias = 2;  ///< Among the inputs.
  int channel_axis = 0;                    ///< Of the weights as they are stored.
  Ints order;                              ///< In which `multiply` takes the weights' axes, if not as they are stored.
  int activation = 0;
  int bias_type = 0;
  bool is_matrix = false;
  bool is_always_long = false;  ///< With 16-bit data, its sums have 64 bits whatever the bias has.
  std::function<Array(const Array& x, const Array& weights)> multiply;
};

Array in_order(const Array& weights, const Layer& layer) {
  return layer.order.empty() ? weights : weights.transpose(layer.order);
}

Array add_bias(const Array& sums, const Array& bias) {
  require(element_count(bias.shape()) == sums.size(-1), "the bias is ", *bias.value(), ", but there are ",
          sums.size(-1), " channels");
  return sums + bias.reshape({sums.size(-1)});
}

Array float_layer(const Call& call, const Layer& layer) {
  const Array sums = layer.multiply(call.real(layer.data),
                                    in_order(call.real(layer.weights, call.weight_codes(layer.weights)), layer));
  return activate(call.has(layer.bias) ? add_bias(sums, call.real(layer.bias)) : sums, fused(layer.activation));
}

DType sum_type(const Call& call, const Layer& layer) {
  if (call.input(layer.data).dtype != DType::I16) return DType::I32;
  if (layer.is_always_long) return DType::I64;
  const auto bias = call.has(layer.bias) ? call.input(layer.bias).dtype : dtype_numbered(layer.bias_type);
  return bias == DType::I32 ? DType::I32 : DType::I64;
}

/// Whether no channel's sum can overflow, with the weights that it really has. Sums of 32 bits are far quicker.
bool fits_32_bits(const Call& call, const Layer& layer) {
  const TensorDef &data = call.input(layer.data), &weights = call.input(layer.weights);
  if (data.dtype != DType::I16 || size_of(weights.dtype) > 2 || !weights.data || weights.data->size() == 0)
    return false;
  const Ints& shape = weights.shape;
  const int axis = resolve_axis(layer.channel_axis, std::ssize(shape));
  const int64_t inner = max_elements({shape.begin() + axis + 1, shape.end()});
  const int64_t offset = std::abs(weights.quantization(0).zero_point);
  Ints sums(shape[axis]);
  for (int64_t k = 0; k < weights.data->size(); ++k)
    sums[k / inner % shape[axis]] += std::abs(weights.data->as_int(k)) + offset;
  return std::ranges::max(sums) * (0x8000 + std::abs(data.quantization().zero_point)) <= INT32_MAX;
}

/// For uint8, LiteRT rounds a matrix product only once, and multiplies a convolution's two scales as floats.
Array to_output_steps(const Call& call, const Layer& layer, const Array& sums) {
  const TensorDef &data = call.input(layer.data), &weights = call.input(layer.weights);
  std::vector<double> factors;
  for (size_t channel = 0; channel == 0 || channel < weights.scales.size(); ++channel) {
    const double product = scale_of(data) * weights.quantization(channel).scale;
    const bool rounded = data.dtype == DType::U8 && !layer.is_matrix;
    factors.push_back((rounded ? static_cast<float>(product) : product) / scale_of(call.output()));
  }
  const bool once = data.dtype == DType::U8 && layer.is_matrix && factors.size() == 1;
  return once ? rescale_once(sums, multiplier_of(factors[0])) : rescale(sums, factors);
}

Array integer_layer(const Call& call, const Layer& layer) {
  const TensorDef &data = call.input(layer.data), &weights = call.input(layer.weights);
  const bool one_scale = weights.scales.size() <= 1;
  require(one_scale || weights.scaled_axis == layer.channel_axis, "the weights have a scale for each position of axis ",
          weights.scaled_axis, ", but their channels are axis ", layer.channel_axis);
  require(call.output().dtype == data.dtype || (layer.is_matrix && call.output().dtype == DType::I16), "its input is ",
          data.dtype, ", but its output ", call.output().dtype);
  // The other kernels ignore the weights' zero point.
  const bool offset = one_scale && (layer.is_matrix || data.dtype == DType::U8);
  const DType wide = sum_type(call, layer), product = fits_32_bits(call, layer) ? DType::I32 : wide;
  const Array steps = steps_of(call[layer.data], data, product), codes = in_order(call[layer.weights], layer);
  Array sums = layer.multiply(steps, offset ? steps_of(codes, weights, product) : codes.cast(product)).cast(wide);
  if (call.has(layer.bias)) {
    require(is_integer(call.input(layer.bias).dtype), "the bias of a quantized layer must hold integers");
    sums = add_bias(sums, call[layer.bias].cast(wide));
  }
  return store_codes(to_output_steps(call, layer, sums), call.output(), fused(layer.activation));
}

Array apply(const Call& call, const Layer& layer) {
  return is_float(call.input(layer.data).dtype) ? float_layer(call, layer) : integer_layer(call, layer);
}

auto convolution(size_t axes, const Ints& strides, const Ints& dilations, int padding) {
  return [=](const Array& x, const Array& weights) {
    require_rank(x, static_cast<int>(axes) + 2, "the input");
    require_rank(weights, x.rank(), "the filter");
    const int64_t groups = exact_div(x.size(-1), weights.size(-1), "the number of input channels").constant();
    return convolve(x, weights, window_of(spatial(x), spatial(weights), strides, dilations, padding), groups,
                    Channels::Last);
  };
}

Results conv_2d(const Call& call) {
  const auto& o = call.options<flat::Conv>();
  return apply(
      call, {.activation = o.activation(),
             .bias_type = o.bias_type(),
             .multiply = convolution(2, {o.stride_y(), o.stride_x()}, {o.dilation_y(), o.dilation_x()}, o.padding())});
}

Results depthwise_conv_2d(const Call& call) {
  const auto& o = call.options<flat::Depthwise>();
  return apply(
      call, {.channel_axis = 3,
             .order = {3, 1, 2, 0},
             .activation = o.activation(),
             .multiply = convolution(2, {o.stride_y(), o.stride_x()}, {o.dilation_y(), o.dilation_x()}, o.padding())});
}

Results conv_3d(const Call& call) {
  const auto& o = call.options<flat::Conv3>();
  return apply(call, {.channel_axis = 4,
                      .order = {4, 0, 1, 2, 3},
                      .activation = o.activation(),
                      .multiply = convolution(3, {o.stride_z(), o.stride_y(), o.stride_x()},
                                              {o.dilation_z(), o.dilation_y(), o.dilation_x()}, o.padding())});
}

Results fully_connected(const Call& call) {
  const auto& o = call.options<flat::Dense>();
  require(o.shuffled() == 0, "weights in the shuffled order are not supported");
  const auto multiply = [&](const Array& x, const Array& weights) {
    require_rank(weights, 2, "the matrix of weights");
    const Array rows = o.keeps_axes() && x.rank() > 1 ? x : reshape_inferring(x, {-1, weights.size(1)});
    const Array product = matmul(rows, weights, /*transpose_a=*/false, /*transpose_b=*/true);
    return o.keeps_axes() && x.rank() == 1 ? product.reshape({weights.size(0)}) : product;
  };
  return apply(call,
               {.activation = o.activation(), .bias_type = o.bias_type(), .is_matrix = true, .multiply = multiply});
}

Results batch_matmul(const Call& call) {
  const auto& o = call.options<flat::BatchMatMul>();
  require(!call.has(2), "it takes two inputs");
  const auto multiply = [&](const Array& a, const Array& b) {
    return matmul(a, b, o.transposes_left(), o.transposes_right());
  };
  if (call.input(0).dtype == DType::I8 && call.output().dtype == DType::I32) {
    const auto codes = [&](size_t k) {
      require(!call.input(k).is_quantized() || call.input(k).quantization().zero_point == 0,
              "to give int32, its inputs must have the zero point 0");
      return call[k].cast(DType::I32);
    };
    return multiply(codes(0), codes(1));
  }
  return apply(call, {.channel_axis = call[1].rank() - (o.transposes_right() ? 2 : 1),
                      .is_matrix = true,
                      .is_always_long = true,
                      .multiply = multiply});
}

/// The padding is that of the convolution that leads from the output back to the input.
auto transposed_convolution(const Call& call, const Ints& strides, const Ints& dilations, int padding) {
  const Shape wanted = call.importer.integers.known(call[0].value()) || call.importer.resized
                           ? call.sizes(0)
                           : to_shape(call.output().shape);
  const int last = static_cast<int>(strides.size()) + 1;
  require(std::ssize(wanted) == last + 1, "the output's shape must have ", last + 1, " axes");
  return [=](const Array& x, const Array& weights) {
    require_rank(x, last + 1, "the input");
    Window window = window_of(part(wanted, 1, last), part(weights.shape(), 2), strides, dilations, padding);
    for (int axis = 0; axis + 1 < last; ++axis)
      window[axis].after = window[axis].after + window[axis].covered(x.size(axis + 1)) - wanted[axis + 1];
    return convolve_transposed(x.move_axis(last, 1), weights, window, 1).move_axis(1, last);
  };
}

Results transpose_conv(const Call& call) {
  const auto& o = call.options<flat::TransposeConv>();
  return apply(call, {.data = 2,
                      .bias = 3,
                      .order = {3, 0, 1, 2},
                      .activation = o.activation(),
                      .is_always_long = true,
                      .multiply = transposed_convolution(call, {o.stride_y(), o.stride_x()}, {1, 1}, o.padding())});
}

Results conv_3d_transpose(const Call& call) {
  const auto& o = call.options<flat::Conv3>();
  return apply(call,
               {.data = 2,
                .bias = 3,
                .channel_axis = 3,
                .order = {4, 3, 0, 1, 2},
                .activation = o.activation(),
                .multiply = transposed_convolution(call, {o.stride_z(), o.stride_y(), o.stride_x()},
                                                   {o.dilation_z(), o.dilation_y(), o.dilation_x()}, o.padding())});
}

Window pool_window(const Call& call) {
  const auto& o = call.options<flat::Pool>();
  require_rank(call[0], 4, "the input");
  return window_of(spatial(call[0]), {o.height(), o.width()}, {o.stride_y(), o.stride_x()}, {1, 1}, o.padding());
}

/// A pool's codes mean the same after it as before.
Array finish_pool(const Call& call, const Array& pooled) {
  const Fused activation = fused(call.options<flat::Pool>().activation());
  if (is_float(pooled.dtype())) return activate(pooled, activation);
  return clamp_to(pooled, code_range(call.output(), activation)).cast(call.input(0).dtype);
}

Results average_pool_2d(const Call& call) {
  const Array x = call[0];
  return finish_pool(call, average_pool(is_float(x.dtype()) ? x : x.cast(DType::I32), pool_window(call),
                                        /*count_padding=*/false, Channels::Last));
}

Results max_pool_2d(const Call& call) {
  return finish_pool(call, pool(ScalarOp::Max, call[0], pool_window(call), Channels::Last));
}

Results l2_pool_2d(const Call& call) {
  require_plain(call);
  const Array x = call[0];
  return finish_pool(
      call, average_pool(x * x, pool_window(call), /*count_padding=*/false, Channels::Last).map(ScalarOp::Sqrt));
}

}  // namespace

Operators layer_operators() {
  return {{"AVERAGE_POOL_2D", average_pool_2d},
          {"BATCH_MATMUL", batch_matmul},
          {"CONV_2D", conv_2d},
          {"CONV_3D", conv_3d},
          {"CONV_3D_TRANSPOSE", conv_3d_transpose},
          {"DEPTHWISE_CONV_2D", depthwise_conv_2d},
          {"FULLY_CONNECTED", fully_connected},
          {"L2_POOL_2D", l2_pool_2d},
          {"MAX_POOL_2D", max_pool_2d},
          {"TRANSPOSE_CONV", transpose_conv}};
}

}  // namespace ingot::frontend::tflite
