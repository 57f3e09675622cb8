// ONNX Runtime's quantized operators.
#include <array>

#include "frontend/onnx/operators/conversion.h"
#include "frontend/onnx/operators/microsoft.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/rearrange.h"

namespace ingot::frontend {
namespace {

/// The QLinear operators take each tensor, its scale and its zero point in a row.
Array real_input(NodeContext& node, int position) {
  return Quantized{node.input(position), scale_input(node, position + 1), one_number(node, position + 2)}.real();
}

/// To the scale at `position` and the zero point after it, in the type of the input `like`.
Array quantized_output(NodeContext& node, const Array& y, int position, int like = 0) {
  const Array steps = y / scale_input(node, position);
  return store_steps(steps, one_number(node, position + 1), node.input(like).dtype());
}

Array as_standard(NodeContext& node, const char* name) {
  return apply_standard(node, name, node.has_input(2) ? node.inputs() : Arrays{node.input(0), node.input(1)}, 13);
}

template <ScalarOp op>
Array qlinear_binary(NodeContext& node) {
  const Array a = real_input(node, 0);
  return quantized_output(node, combine(op, a, real_input(node, 3)), 6);
}

Array qlinear_leaky_relu(NodeContext& node) {
  return quantized_output(node, apply_standard(node, "LeakyRelu", {real_input(node, 0)}), 3);
}

Array qlinear_sigmoid(NodeContext& node) {
  return quantized_output(node, real_input(node, 0).map(ScalarOp::Sigmoid), 3);
}

Array qlinear_softmax(NodeContext& node) {
  const int64_t opset = node.integer("opset");
  const AttributeMap axis = {{"axis", node.integer("axis", opset < 13 ? 1 : -1)}};
  return quantized_output(node, apply_standard(node, "Softmax", {real_input(node, 0)}, opset, axis), 3);
}

Array qlinear_where(NodeContext& node) {
  const Array if_true = real_input(node, 1);
  return quantized_output(node, where(node.input(0), if_true, real_input(node, 4)), 7, 1);
}

Array qlinear_concat(NodeContext& node) {
  Arrays parts;
  for (int position = 2; position < node.input_count(); position += 3) {
    parts.push_back(quantized_output(node, real_input(node, position), 0, position));
  }
  return concat(parts, node.axis(node.input(2).rank()));
}

Array qlinear_average_pool(NodeContext& node) {
  const Array y = with_channels_first(real_input(node, 0), node.flag("channels_last"),
                                      [&](const Array& x) { return apply_standard(node, "AveragePool", {x}); });
  return quantized_output(node, y, 3);
}

Array qlinear_mean(NodeContext& node, const Ints& axes, bool keep_axes) {
  const Array steps = count_steps(node.input(0), one_number(node, 2));
  IndexExpr count = 1;
  for (const int64_t axis : axes) count = count * steps.shape()[axis];
  const Array scale = scale_input(node, 1);
  const Array sums = steps.sum(axes, keep_axes);
  return store_steps(rescale(sums, scale / (number_like(scale, count) * scale_input(node, 3))), one_number(node, 4),
                     node.input(0).dtype());
}

Array qlinear_global_average_pool(NodeContext& node) {
  const int first = node.flag("channels_last") ? 1 : 2;
  return qlinear_mean(node, axis_range(first, first + node.input(0).rank() - 2), true);
}

Array qlinear_reduce_mean(NodeContext& node) {
  const int rank = node.input(0).rank();
  const Ints axes = resolve_axes(node.ints("axes"), rank);
  return qlinear_mean(node, axes.empty() ? axis_range(0, rank) : axes, node.flag("keepdims", true));
}

Array qlinear_conv(NodeContext& node) {
  return with_channels_first(node.input(0), node.flag("channels_last"), [&](const Array& x) {
    Arrays operands = {x};
    for (int position = 1; position < (node.has_input(8) ? 9 : 8); ++position) operands.push_back(node.input(position));
    return apply_standard(node, "QLinearConv", operands);
  });
}

Array qgemm(NodeContext& node) {
  const auto matrix = [&](int position, const char* transposed) {
    require_rank(node.input(position), 2, "a matrix");
    return node.flag(transposed) ? node.input(position).transpose({1, 0}) : node.input(position);
  };
  Quantized b = quantized_matrix(node, Side::Right, 3, 4, 5);
  b.values = matrix(3, "transB");
  const Array a = count_steps(matrix(0, "transA"), one_number(node, 2));
  const Array sums = plus_input(node, matmul(a, b.steps()), 6);
  const Array scale = scale_input(node, 1) * node.real("alpha", 1) * b.scale;
  return node.has_input(7) ? requantize(node, sums, scale, 7) : rescale(sums, scale);
}

Array real_product(NodeContext& node, const Quantized& a, const Quantized& b, int bias) {
  const Array left = a.steps();
  const Array sums = matmul(left, b.steps());
  return plus_input(node, rescale(sums, a.scale * b.scale), bias);
}

Array dynamic_quantize_matmul(NodeContext& node) {
  const Quantized a = quantize_dynamically(node.input(0));
  return real_product(node, a, quantized_matrix(node, Side::Right, 1, 2, 3), 4);
}

Array matmul_integer_to_float(NodeContext& node) {
  // The optimizer leaves these scales in the shapes that multiplied the product.
  const auto scale = [&](int position) {
    return element_count(node.input(position).shape()) == 1 ? scale_input(node, position) : node.input(position);
  };
  const Quantized a = {node.input(0), scale(2), matrix_parameter(node, 4, Side::Left)};
  return real_product(node, a, {node.input(1), scale(3), matrix_parameter(node, 5, Side::Right)}, 6);
}

Data dynamic_quantize_lstm(NodeContext& node) {
  const auto weights = [&](int position, int scale) {
    const auto per_gate = [&](const Array& x) { return x.rank() == 2 ? x.unsqueeze(1) : x.along(0, 3); };
    require_rank(node.input(position), 3, "a tensor of weights");
    const Quantized stored = {node.input(position), per_gate(node.input(scale)), per_gate(node.input(scale + 1))};
    return stored.real().transpose({0, 2, 1}).value();
  };
  Data inputs = {node.datum(0), weights(1, 8), weights(2, 10)};
  for (int position = 3; position < 8; ++position) inputs.push_back(node.datum(position));
  return node.delegate({"LSTM", 7, quantizing_lstm}, 7, inputs);
}

Array matmul_n_bits(NodeContext& node) {
  const int64_t depth = node.integer("K"), columns = node.integer("N");
  const int64_t bits = node.integer("bits", 4), block = node.integer("block_size");
  require(depth > 0 && columns > 0 && block > 0 && block % 4 == 0,
          "attribute 'K', 'N' or 'block_size' is out of range");
  require_off(node, "weight_prepacked");
  node.ignore("accuracy_level");  // It only permits less accuracy.
  const IndexExpr blocks = ceil_div(IndexExpr(depth), block);
  const auto rows = [&](int position) { return reshape_inferring(node.input(position), {columns, -1}); };
  const auto spread = [&](const Array& per_block) {
    require_shape(per_block, {columns, blocks}, "the table of scales or zero points");
    if (!node.has_input(4)) return repeat(per_block, 1, block, depth);
    return take(per_block, node.input(4).slice(0, 0, depth), 1);
  };
  require(rows(1).size(1) * 8 == blocks * block * bits, "the weights, ", *node.input(1).value(),
          ", do not fit the attributes");
  Quantized weights = {unpack_bits(rows(1), bits, depth), spread(rows(2))};
  weights.zero_point = weights.values.like(1 << (bits - 1));
  if (node.has_input(3)) {
    weights.zero_point = spread(is_float(rows(3).dtype()) ? rows(3) : unpack_bits(rows(3), bits, blocks));
  }
  return plus_input(node, matmul(node.input(0), weights.real(), /*transpose_a=*/false, /*transpose_b=*/true), 5);
}

/// The numbers that the codes of bitsandbytes' formats FP4 and NF4 stand for.
Tensor code_book(bool normal) {
  constexpr std::array<float, 8> kTwelfths = {0, 0.0625F, 8, 12, 4, 6, 2, 3};
  constexpr std::array kQuantiles = {-1.0F,        -0.6961928F, -0.52507305F, -0.39491749F, -0.28444138F, -0.18477343F,
                                     -0.09105004F, 0.0F,        0.0795803F,   0.1609302F,   0.2461123F,   0.33791524F,
                                     0.44070983F,  0.562617F,   0.72295684F,  1.0F};
  Tensor book(DType::F32, {16});
  for (size_t code = 0; code < 16; ++code) {
    book.mutable_elements<float>()[code] = normal ? kQuantiles[code] : kTwelfths[code % 8] / (code < 8 ? 12.F : -12.F);
  }
  return book;
}

Array matmul_bnb4(NodeContext& node) {
  const Shape shape = {node.integer("N"), node.integer("K")};
  const IndexExpr count = element_count(shape), even = ceil_div(count, 2) * 2;
  const int64_t format = node.integer("quant_type");
  require(format == 0 || format == 1, "attribute 'quant_type' is ", format);
  node.ignore("training_mode");
  // Here the high bits of a byte come first.
  const Array pairs = unpack_bits(node.input(1).reshape({ceil_div(count, 2), 1}), 4, 2).flip(1);
  const Array values = take(node.constant(code_book(format == 1)), pairs.reshape({even}).slice(0, 0, count), 0);
  const Array weights = (values * repeat(node.input(2), 0, node.integer("block_size"), count)).reshape(shape);
  return matmul(node.input(0), weights, /*transpose_a=*/false, node.flag("transB", true));
}

Array gather_block_quantized(NodeContext& node) {
  const Array data = node.input(0), scales = node.input(2);
  const int64_t bits = node.integer("bits", 4);
  const bool packed = data.dtype() == DType::U8;
  require(bits == 2 || bits == 4 || bits == 8, "attribute 'bits' is ", bits);
  const Array values = packed ? unpack_bits(data, bits, data.size(-1) * (8 / bits)) : data;
  const int axis = resolve_axis(node.integer("quantize_axis", 1), data.rank());
  const int64_t stated = node.integer("block_size", 128), block = stated == 0 ? values.size(axis).constant() : stated;
  const auto spread = [&](const Array& x) {
    return repeat(x, axis, block, values.size(axis)).broadcast(values.shape());
  };
  Quantized table = {values, spread(scales), node.optional_input(3)};
  if (table.zero_point) {
    table.zero_point = spread(packed ? unpack_bits(*table.zero_point, bits, scales.size(-1)) : *table.zero_point);
  } else if (packed) {
    table.zero_point = values.like(1 << (bits - 1));
  }
  // An index out of range gives zeros.
  const int along = resolve_axis(node.integer("gather_axis", 0), data.rank());
  const Array indices = wrap_negative(node.input(1), values.size(along));
  const Array valid = less_equal(0, indices) & less(indices, number_like(indices, values.size(along)));
  const Array rows = take(table.real(), where(valid, indices, 0), along);
  return where(valid.along(along, rows.rank()), rows, 0).cast(scales.dtype());
}

}  // namespace

Operators microsoft_quantized_operators() {
  return {
      {"DequantizeLinear", 1, [](NodeContext& node) { return as_standard(node, "DequantizeLinear"); }},
      {"DynamicQuantizeLSTM", 1, dynamic_quantize_lstm},
      {"DynamicQuantizeMatMul", 1, dynamic_quantize_matmul},
      {"GatherBlockQuantized", 1, gather_block_quantized},
      {"MatMulBnb4", 1, matmul_bnb4},
      {"MatMulIntegerToFloat", 1, matmul_integer_to_float},
      {"MatMulNBits", 1, matmul_n_bits},
      {"QGemm", 1, qgemm},
      {"QLinearAdd", 1, qlinear_binary<ScalarOp::Add>},
      {"QLinearAveragePool", 1, qlinear_average_pool},
      {"QLinearConcat", 1, qlinear_concat},
      {"QLinearConv", 1, qlinear_conv},
      {"QLinearGlobalAveragePool", 1, qlinear_global_average_pool},
      {"QLinearLeakyRelu", 1, qlinear_leaky_relu},
      {"QLinearMul", 1, qlinear_binary<ScalarOp::Mul>},
      {"QLinearReduceMean", 1, qlinear_reduce_mean},
      {"QLinearSigmoid", 1, qlinear_sigmoid},
      {"QLinearSoftmax", 1, qlinear_softmax},
      {"QLinearWhere", 1, qlinear_where},
      {"QuantizeLinear", 1, [](NodeContext& node) { return as_standard(node, "QuantizeLinear"); }},
  };
}

}  // namespace ingot::frontend
