// Shapes, constants and other tensors made from nothing, and operators that only move elements.
#include <algorithm>
#include <cmath>

#include "frontend/onnx/operator_table.h"
#include "frontend/ops/fourier.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/size_checks.h"

namespace ingot::frontend {
namespace {

Tensor floats(const Reals& values, const Ints& shape) {
  Tensor tensor(DType::F32, shape);
  std::ranges::transform(values, tensor.mutable_elements<float>().begin(),
                         [](double x) { return static_cast<float>(x); });
  return tensor;
}

Array constant(NodeContext& node) {
  if (const auto value = node.attribute<Tensor>("value")) return node.constant(*value);
  if (const auto value = node.attribute<Tensor>("sparse_value")) return node.constant(*value);
  if (const auto value = node.attribute<double>("value_float")) return node.constant(floats({*value}, {}));
  if (const auto list = node.attribute<Reals>("value_floats")) return node.constant(floats(*list, {std::ssize(*list)}));
  if (const auto value = node.attribute<int64_t>("value_int"))
    return node.constant(Tensor::of_ints({*value}).reshaped({}));
  if (const auto list = node.attribute<Ints>("value_ints")) return node.constant(Tensor::of_ints(*list));
  fail("it has no numeric value; strings are not supported");
}

Array constant_of_shape(NodeContext& node) {
  const Tensor value = node.attribute<Tensor>("value").value_or(Tensor());
  require(value.size() == 1, "attribute 'value' must have one element");
  return node.constant(value.reshaped({})).broadcast(node.shape_input(0));
}

Array shape_of(NodeContext& node) {
  const Array x = node.input(0);
  const auto bound = [&](const char* name, int64_t fallback) {
    const int64_t axis = node.opset() >= 15 ? node.integer(name, fallback) : fallback;
    return static_cast<int>(std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank()));
  };
  const int start = bound("start", 0);
  return x.with(node.builder().index_tensor(part(x.shape(), start, std::max(start, bound("end", x.rank())))));
}

Array size_of_tensor(NodeContext& node) {
  return node.array(node.builder().index_tensor({element_count(node.input(0).shape())})).reshape({});
}

IndexExpr float_range_length(NodeContext& node) {
  const Array steps = (node.input(1) - node.input(0)) / node.input(2);
  if (!node.integers().constant(steps.value())) {
    const std::optional<Shape> count = node.integers().known(steps.map(ScalarOp::Ceil).cast(DType::I64).value());
    if (count && count->size() == 1) return max(count->front(), 0);
  }
  const double count = std::ceil((node.real_input(1) - node.real_input(0)) / node.real_input(2));
  require(std::isfinite(count) && count <= kMaxElements, "the range does not end");
  return static_cast<int64_t>(std::max(count, 0.0));
}

Array range(NodeContext& node) {
  if (node.opset() >= 27) node.ignore("stash_type");  // No sum is carried along, so no rounding builds up.
  const Array start = node.input(0).reshape({});
  if (is_integer(start.dtype())) {
    const IndexExpr first = node.index_input(0);
    const IndexExpr distance = node.index_input(1) - first;
    const int64_t step = node.int_input(2);
    require(step != 0, "the step is zero");
    const Shape shape = {max(step > 0 ? ceil_div(distance, step) : ceil_div(-distance, -IndexExpr(step)), 0)};
    return start.iota(start.dtype(), shape, first + axes_of(shape)[0] * step);
  }
  const Shape shape = {float_range_length(node)};
  return start + start.iota(start.dtype(), shape, axes_of(shape)[0]) * node.input(2).reshape({});
}

Array eye_like(NodeContext& node) {
  const Array x = node.input(0);
  require_rank(x, 2, "the input");
  return eye(node.constant(Tensor::scalar(node.dtype("dtype", x.dtype()), 1)), x.shape(), node.integer("k", 0));
}

Array window_of(NodeContext& node, const Reals& coefficients) {
  const Array window = cosine_window(node.input(0), node.int_input(0), coefficients, node.flag("periodic", true));
  return window.cast(node.dtype("output_datatype", DType::F32));
}

Array mel_weight_matrix(NodeContext& node) {
  const int64_t bands = node.int_input(0);
  const int64_t length = node.int_input(1);
  const auto mel = [&](int position) { return std::log1p(node.real_input(position) / 700); };  // Its unit cancels.
  const double lowest = mel(3);
  const double step = (mel(4) - lowest) / (static_cast<double>(bands) + 2);
  const Shape marks = {IndexExpr(bands) + 2};
  const Array hertz =
      (node.input(0).iota(DType::F64, marks, axes_of(marks)[0]) * step + lowest).map(ScalarOp::Expm1) * 700;
  const Array corners = (hertz * (static_cast<double>(length) + 1) / node.real_input(2)).map(ScalarOp::Floor);

  const Shape column = {length / 2 + 1, 1};
  const Array bin = corners.iota(DType::F64, column, axes_of(column)[0]);
  const Array peak = corners.slice(0, 1, bands);
  const Array foot = where(less(bin, peak), corners.slice(0, 0, bands), corners.slice(0, 2, bands));
  const Array slope = where(equal(foot, peak), 0, maximum((bin - foot) / (peak - foot), 0));
  return where(equal(bin, peak), 1, slope).cast(node.dtype("output_datatype", DType::F32));
}

Array reshape(NodeContext& node) {
  const Array x = node.input(0);
  Shape shape = node.shape_input(1);
  const bool zero_copies = node.opset() < 14 || !node.flag("allowzero");
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (zero_copies && shape[axis] == 0) shape[axis] = x.size(axis);
  }
  return reshape_inferring(x, shape);
}

Array onnx_flatten(NodeContext& node) {
  const Array x = node.input(0);
  return to_matrix(x, node.integer("axis", 1) == x.rank() ? x.rank() : node.axis(x.rank(), 1));
}

Array onnx_squeeze(NodeContext& node) {
  const Array x = node.input(0);
  const Ints axes = node.ints_argument("axes", 1, 13).value_or(Ints{});
  if (!axes.empty()) return squeeze(x, resolve_axes(axes, x.rank()));
  Shape shape = x.shape();
  std::erase_if(shape, [](const IndexExpr& size) {
    require(size.is_constant() || size.range().lo > 1, "without axes, the rank depends on whether ", size, " is 1");
    return size == 1;
  });
  return x.reshape(shape);
}

Array unsqueeze(NodeContext& node) {
  const Array x = node.input(0);
  Ints axes = node.opset() < 13 ? node.ints("axes") : node.ints_input(1);
  axes = resolve_axes(axes, x.rank() + static_cast<int>(axes.size()));
  std::ranges::sort(axes);
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return x.reshape(shape);
}

Array transpose(NodeContext& node) {
  const Array x = node.input(0);
  Ints reversed = axis_range(0, x.rank());
  std::ranges::reverse(reversed);
  const Ints order = node.ints("perm", reversed);
  require(std::ssize(order) == x.rank(), "attribute 'perm' does not fit ", *x.value());
  return x.transpose(resolve_axes(order, x.rank()));
}

Array expand(NodeContext& node) {
  const Array x = node.input(0);
  Shape own = x.shape();
  Shape wanted = node.shape_input(1);
  reconcile(node.builder(), own, wanted);
  return respelled(x, own).broadcast(broadcast_shapes(own, wanted));
}

Array onnx_concat(NodeContext& node) {
  Arrays parts = node.inputs();
  // PyTorch lets a tensor of shape [0] stand beside tensors of any rank.
  const auto is_placeholder = [](const Array& x) { return x.shape() == Shape{0}; };
  if (!std::ranges::all_of(parts, is_placeholder)) std::erase_if(parts, is_placeholder);
  return concat(parts, node.axis(parts[0].rank(), node.opset() < 4 ? std::optional(1) : std::nullopt));
}

Array onnx_slice(NodeContext& node) {
  const Array x = node.input(0);
  const auto bounds = [&](const char* name, int position) {
    return node.opset() < 10 ? node.constant(Tensor::of_ints(node.ints(name))) : node.input(position);
  };
  const Array starts = bounds("starts", 1);
  const Array ends = bounds("ends", 2);
  const int64_t count = element_count(starts.shape()).constant();
  const Ints axes = resolve_axes(node.ints_argument("axes", 3, 10).value_or(axis_range(0, count)), x.rank());
  const Ints steps = node.opset() >= 10 && node.has_input(4) ? node.ints_input(4) : Ints(count, 1);
  require(element_count(ends.shape()) == count && std::ssize(axes) == count && std::ssize(steps) == count,
          "the starts, ends, axes and steps differ in number");

  std::vector<AxisSlice> slices;
  for (int64_t k = 0; k < count; ++k) {
    const int axis = static_cast<int>(axes[k]);
    const Interval reach = slice_bound_range(x.size(axis));
    const IndexExpr start = node.integers().clamped(starts.value(), k, reach);
    const IndexExpr end = node.integers().clamped(ends.value(), k, reach);
    slices.push_back(slice_between(axis, x.size(axis), start, end, steps[k]));
  }
  return slice(x, slices);
}

/// Each takes at most what is left, and the last all of it, so that they provably add up to `total`. Sizes that do not
/// make the model return an error status.
Shape run_time_split_sizes(NodeContext& node, const Array& sizes, const IndexExpr& total) {
  const int64_t count = sizes.size(0).constant();
  Shape lengths;
  IndexExpr left = total;
  for (int64_t k = 0; k + 1 < count; ++k) {
    lengths.push_back(min(node.integers().clamped(sizes.value(), k, {0, total.range().hi}), max(left, 0)));
    left = left - lengths.back();
  }
  lengths.push_back(left);
  const Array stated = sizes.cast(DType::I64);
  check_none(~equal(stated, sizes.with(node.builder().index_tensor(lengths))));
  return lengths;
}

Shape split_sizes(NodeContext& node, const IndexExpr& total) {
  if (node.opset() < 13) {
    if (const auto sizes = node.attribute<Ints>("split")) return to_shape(*sizes);
  } else if (const std::optional<Array> sizes = node.optional_input(1); sizes && sizes->shape() != Shape{0}) {
    require_rank(*sizes, 1, "the list of sizes");
    const std::optional<Shape> known = node.integers().known(sizes->value());
    const auto needs_check = [](const IndexExpr& size) { return !size.is_constant() && size.range().lo < 0; };
    return known && std::ranges::none_of(*known, needs_check) ? *known : run_time_split_sizes(node, *sizes, total);
  }
  const int64_t count = node.output_count();
  if (node.opset() < 18) return Shape(count, checked_div(node.builder(), total, count, "the axis"));
  require(count > 0 && node.integer("num_outputs") == count, "attribute 'num_outputs' is not the number of outputs");
  Shape lengths(count, ceil_div(total, count));
  lengths.back() = total - lengths[0] * (count - 1);
  return lengths;
}

Arrays onnx_split(NodeContext& node) {
  const Array x = node.input(0);
  const int axis = node.axis(x.rank(), 0);
  const Shape lengths = split_sizes(node, x.size(axis));
  require(std::ssize(lengths) == node.output_count(), "there are ", lengths.size(), " sizes for ", node.output_count(),
          " outputs");
  return split(x, axis, lengths);
}

Array onnx_pad(NodeContext& node) {
  const Array x = node.input(0);
  const bool by_inputs = node.opset() >= 11;
  const Shape amounts = by_inputs ? node.shape_input(1) : to_shape(node.ints("pads"));
  const bool has_axes = node.opset() >= 18 && node.has_input(3);
  const Ints axes = has_axes ? resolve_axes(node.ints_input(3), x.rank()) : axis_range(0, x.rank());
  require(amounts.size() == 2 * axes.size(), "there are ", amounts.size(), " pads for ", axes.size(), " axes");
  Shape before(x.rank());
  Shape after(x.rank());
  for (size_t k = 0; k < axes.size(); ++k) {
    before[axes[k]] = amounts[k];
    after[axes[k]] = amounts[k + axes.size()];
  }

  const auto mode = node.choice<PadMode>("mode", {"constant", "reflect", "edge", "wrap"});
  if (!by_inputs) return pad(x, before, after, mode, Tensor::scalar(x.dtype(), node.real("value", 0)));
  const std::optional<Array> fill = node.optional_input(2);
  if (!fill || mode != PadMode::Constant) return pad(x, before, after, mode);
  const std::optional<Tensor> known = node.integers().constant(fill->reshape({}).value());
  return known ? pad(x, before, after, mode, known) : pad_with(x, before, after, *fill);
}

Array center_crop_pad(NodeContext& node) {
  const Array x = node.input(0);
  const Shape sizes = node.shape_input(1);
  const Ints axes = resolve_axes(node.ints("axes", axis_range(0, x.rank())), x.rank());
  require(sizes.size() == axes.size(), "there are ", sizes.size(), " sizes for ", axes.size(), " axes");
  Shape before(x.rank());
  Shape after(x.rank());
  for (size_t k = 0; k < axes.size(); ++k) {
    const IndexExpr growth = sizes[k] - x.shape()[axes[k]];
    before[axes[k]] = floor_div(max(growth, 0), 2) - floor_div(max(-growth, 0), 2);
    after[axes[k]] = growth - before[axes[k]];
  }
  return pad(x, before, after);
}

Array onnx_space_to_depth(NodeContext& node) {
  const bool adjacent = node.opset() >= 28 && node.choice("mode", {"DCR", "CRD"}) == 1;
  return space_to_depth(node.input(0), node.integer("blocksize"), adjacent);
}

Array onnx_depth_to_space(NodeContext& node) {
  const bool adjacent = node.opset() >= 11 && node.choice("mode", {"DCR", "CRD"}) == 1;
  return depth_to_space(node.input(0), node.integer("blocksize"), adjacent);
}

}  // namespace

Operators shape_operators() {
  return {
      {"BlackmanWindow", 17, [](NodeContext& node) { return window_of(node, {0.42, -0.5, 0.08}); }},
      {"CenterCropPad", 18, center_crop_pad},
      {"Concat", 1, onnx_concat},
      {"Constant", 1, constant},
      {"ConstantOfShape", 9, constant_of_shape},
      {"DepthToSpace", 1, onnx_depth_to_space},
      {"Expand", 8, expand},
      {"EyeLike", 9, eye_like},
      {"Flatten", 1, onnx_flatten},
      {"HammingWindow", 17, [](NodeContext& node) { return window_of(node, {25.0 / 46, -21.0 / 46}); }},
      {"HammingWindow", 29,
       [](NodeContext& node) { return window_of(node, {node.real("alpha", 0.54), -node.real("beta", 0.46)}); }},
      {"HannWindow", 17, [](NodeContext& node) { return window_of(node, {0.5, -0.5}); }},
      {"MelWeightMatrix", 17, mel_weight_matrix},
      {"Pad", 2, onnx_pad},
      {"Range", 11, range},
      {"Reshape", 5, reshape},
      {"Shape", 1, shape_of},
      {"Size", 1, size_of_tensor},
      {"Slice", 1, onnx_slice},
      {"SpaceToDepth", 1, onnx_space_to_depth},
      {"Split", 2, onnx_split},
      {"Squeeze", 1, onnx_squeeze},
      {"Tile", 6, [](NodeContext& node) { return tile(node.input(0), node.shape_input(1)); }},
      {"Transpose", 1, transpose},
      {"Unsqueeze", 1, unsqueeze},
  };
}

}  // namespace ingot::frontend
