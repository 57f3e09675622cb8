// Matrix products, attention, convolutions and pools.
#include <algorithm>
#include <cmath>

#include "frontend/onnx/operator_table.h"
#include "frontend/ops/activations.h"
#include "frontend/ops/attention.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/normalize.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/sampling.h"
#include "frontend/ops/size_checks.h"

namespace ingot::frontend {
namespace {

Array gemm(NodeContext& node) {
  if (node.opset() < 29) require_rank(node.input(0), 2, "the first matrix");
  const bool transposes_first = node.flag("transA") && node.input(0).rank() > 1;
  require_rank(node.input(1), 2, "the second matrix");
  if (node.opset() < 7) node.ignore("broadcast");  // It only permits what later opsets always do.
  const Array product = matmul(node.input(0), node.input(1), transposes_first, node.flag("transB"));
  const double alpha = node.real("alpha", 1), beta = node.real("beta", 1);
  const std::optional<Array> bias = node.optional_input(2);
  // Scaled integers are rounded once, at the end.
  const DType working = is_float(product.dtype()) || (alpha == 1 && beta == 1) ? product.dtype() : DType::F64;
  const auto scaled = [&](const Array& x, double factor) {
    return factor == 1 ? x.cast(working) : x.cast(working) * factor;
  };
  if (!bias || beta == 0) return scaled(product, alpha).cast(product.dtype());
  const Array y = (scaled(product, alpha) + scaled(*bias, beta)).cast(product.dtype());
  require_shape(y, product.shape(), "the bias, once broadcast,");
  return y;
}

Arrays attention_masks(NodeContext& node, const IndexExpr& queries, const IndexExpr& keys, const IndexExpr& past) {
  const Array any = node.input(0);
  Arrays masks;
  if (const std::optional<Array> mask = node.optional_input(3)) {
    const Shape none(mask->rank());
    const Tensor excluded = Tensor::scalar(mask->dtype(), mask->dtype() == DType::Bool ? 0 : -kInfinity);
    const IndexExpr missing = keys - mask->size(-1);
    require(check_at_most(node.builder(), 0, missing), "the mask, ", *mask->value(), ", is longer than the ", keys,
            " keys");
    masks.push_back(missing == 0 ? *mask : pad(*mask, none, replaced(none, -1, missing), PadMode::Constant, excluded));
  }
  const Shape i = axes_of({queries, keys});
  Array ahead = any.iota(DType::I32, {queries, keys}, i[1] - i[0] - past);  // Of the key, from the query.
  if (node.opset() >= 24 && node.has_input(6)) {
    const Array lengths = node.input(6).cast(DType::I32).along(0, 4);
    masks.push_back(less(ahead.positions(1, DType::I32), lengths));
    if (!node.has_input(4)) ahead = ahead - (lengths - number_like(lengths, queries));
  }
  if (node.flag("is_causal")) masks.push_back(less_equal(ahead, 0));
  for (const char* side : {"left_window_size", "right_window_size"}) {
    const int64_t reach = node.opset() >= 25 ? node.integer(side, -1) : -1;
    require(reach >= -1, "attribute '", side, "' is ", reach);
    if (reach >= 0) masks.push_back(less_equal(side[0] == 'l' ? -ahead : ahead, static_cast<double>(reach)));
  }
  return masks;
}

/// Zeros the rows of the queries that the masks leave no key.
Array without_blind_queries(const Array& x, const Arrays& masks) {
  Array seen = x.like(1).cast(DType::Bool);
  for (const Array& mask : masks) seen = seen & (mask.dtype() == DType::Bool ? mask : ~equal(mask, -kInfinity));
  return where(seen.reduce(ScalarOp::Max, {seen.rank() - 1}), x, 0);
}

/// An input with its heads as an axis. An attribute gives their number if they are not one already.
Array by_heads(NodeContext& node, int position, const char* count) {
  const Array x = node.input(position);
  if (x.rank() != 4) return split_heads(x, node.integer(count));
  require(node.integer(count, 0) == 0 || node.integer(count) == x.size(1), "attribute '", count, "' does not fit ",
          *x.value());
  return x;
}

Arrays attention(NodeContext& node) {
  const Array queries = by_heads(node, 0, "q_num_heads");
  const auto with_past = [&](int position, int past) {
    const Array x = by_heads(node, position, "kv_num_heads");
    return node.has_input(past) ? concat({node.input(past), x}, 2) : x;
  };
  const Array keys = with_past(1, 4);
  const Array values = with_past(2, 5);
  const IndexExpr past = node.has_input(4) ? node.input(4).size(2) : 0;
  AttentionOptions options = {node.real("scale", 1 / std::sqrt(queries.size(3).constant())),
                              attention_masks(node, queries.size(2), keys.size(2), past), node.real("softcap", 0),
                              widened(node.dtype("softmax_precision", queries.dtype()))};
  options.masks_before_cap = node.opset() < 25;
  auto [y, scores] = attend(queries, keys, values, options);
  if (options.masks.size() > (node.flag("is_causal") ? 1 : 0)) {
    y = without_blind_queries(y, options.masks);
    scores.back() = without_blind_queries(scores.back(), options.masks);
  }
  const int64_t stage = node.integer("qk_matmul_output_mode", 0);
  require(stage >= 0 && stage < std::ssize(scores), "attribute 'qk_matmul_output_mode' is ", stage);
  return {node.input(0).rank() == 3 ? merge_heads(y) : y, keys, values, scores[stage]};
}

Array rotary_embedding(NodeContext& node) {
  const Array x = by_heads(node, 0, "num_heads");
  const int64_t turned = node.integer("rotary_embedding_dim", 0);
  const auto table = [&](int position) {
    const Array rows = node.has_input(3) ? take(node.input(position), node.input(3), 0) : node.input(position);
    require_rank(rows, 3, "the table of each token's angles");
    const IndexExpr pairs = exact_div(turned == 0 ? x.size(3) : turned, 2, "the number of turned features");
    require((rows.size(2) - pairs).range().lo >= 0, "the table has too few angles");
    return rows.slice(2, 0, pairs).unsqueeze(1);
  };
  const Array cos = table(1);
  const Array y = rotate_pairs(x, cos, table(2), node.flag("interleaved"));
  return node.input(0).rank() == 3 ? merge_heads(y) : y;
}

enum class AutoPad : uint8_t { Explicit, Valid, SameUpper, SameLower };

AutoPad auto_pad(NodeContext& node) {
  if (node.text("auto_pad", "").empty()) return AutoPad::Explicit;
  return node.choice<AutoPad>("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

Ints per_axis(NodeContext& node, const char* name, size_t count, int64_t least) {
  Ints values = node.ints(name, Ints(count, least));
  if (values.empty()) values.assign(count, least);
  require(values.size() == count, "attribute '", name, "' has ", values.size(), " entries, but needs ", count);
  require(std::ranges::all_of(values, [&](int64_t value) { return value >= least; }), "attribute '", name,
          "' has an entry below ", least);
  return values;
}

/// With the strides, dilations and explicit pads.
Window window_of(NodeContext& node, const Shape& sizes, bool dilates = true) {
  const size_t axes = sizes.size();
  const Ints strides = per_axis(node, "strides", axes, 1);
  const Ints dilations = dilates ? per_axis(node, "dilations", axes, 1) : Ints(axes, 1);
  const Ints pads = per_axis(node, "pads", 2 * axes, 0);
  Window window;
  for (size_t axis = 0; axis < axes; ++axis) {
    require(sizes[axis].range().lo > 0, "the window has the size ", sizes[axis]);
    window.push_back({sizes[axis], strides[axis], dilations[axis], pads[axis], pads[axis + axes]});
  }
  return window;
}

/// `auto_pad` overrides explicit pads.
Window padded_window(NodeContext& node, Window window) {
  const Array x = node.input(0);
  require_rank(x, static_cast<int>(window.size()) + 2, "the input");
  const AutoPad mode = auto_pad(node);
  for (size_t axis = 0; axis < window.size() && mode != AutoPad::Explicit; ++axis) {
    window[axis].share_padding(0, false);
    if (mode != AutoPad::Valid) window[axis].pad_to_same(x.shape()[axis + 2], mode == AutoPad::SameLower);
  }
  return window;
}

Window filter_window(NodeContext& node) {
  const Shape sizes = part(node.input(1).shape(), 2);
  const Ints stated = node.ints("kernel_shape", is_static(sizes) ? to_ints(sizes) : Ints{});
  require(stated.empty() || to_shape(stated) == sizes, "attribute 'kernel_shape' does not fit the weights");
  return window_of(node, sizes);
}

Array conv(NodeContext& node) {
  const Window window = padded_window(node, filter_window(node));
  return add_channel_bias(convolve(node.input(0), node.input(1), window, node.integer("group", 1)),
                          node.optional_input(2));
}

Array conv_transpose(NodeContext& node) {
  const Array x = node.input(0);
  Window window = filter_window(node);
  const size_t axes = window.size();
  require_rank(x, static_cast<int>(axes) + 2, "the input");
  const AutoPad mode = auto_pad(node);
  const Ints extra = per_axis(node, "output_padding", axes, 0);
  Ints wanted = node.ints("output_shape", Ints{});
  if (wanted.size() == axes + 2) wanted.erase(wanted.begin(), wanted.begin() + 2);
  require(wanted.empty() || wanted.size() == axes, "attribute 'output_shape' does not fit the input");

  for (size_t axis = 0; axis < axes; ++axis) {
    WindowAxis& each = window[axis];
    const IndexExpr& length = x.shape()[axis + 2];
    if (mode != AutoPad::Explicit || !wanted.empty()) each.share_padding(0, false);
    if (mode == AutoPad::SameUpper || mode == AutoPad::SameLower || !wanted.empty()) {
      const IndexExpr target = wanted.empty() ? length * each.stride : wanted[axis];
      const IndexExpr surplus = each.covered(length) + extra[axis] - target;
      each.share_padding(max(surplus, 0), mode != AutoPad::SameUpper);
      each.after = each.after + min(surplus, 0);
    }
    each.after = each.after - extra[axis];
  }
  return add_channel_bias(convolve_transposed(x, node.input(1), window, node.integer("group", 1)),
                          node.optional_input(2));
}

Array deform_conv(NodeContext& node) {
  const Array y = convolve_deformed(node.input(0), node.input(1), node.input(2), node.optional_input(4),
                                    filter_window(node), node.integer("group", 1), node.integer("offset_group", 1));
  return add_channel_bias(y, node.optional_input(3));
}

Array col2im(NodeContext& node) {
  return columns_to_image(node.input(0), window_of(node, node.shape_input(2)), node.shape_input(1));
}

/// The arguments are the opsets that brought each attribute to this kind of pool.
Window pool_window(NodeContext& node, int64_t ceil_mode_since, int64_t dilations_since) {
  Window window =
      padded_window(node, window_of(node, to_shape(node.ints("kernel_shape")), node.opset() >= dilations_since));
  const bool round_up = node.opset() >= ceil_mode_since && node.flag("ceil_mode");
  for (WindowAxis& axis : window) axis.round_up = round_up && auto_pad(node) == AutoPad::Explicit;
  return window;
}

Arrays max_pool(NodeContext& node) {
  const Array x = node.input(0);
  const Window window = pool_window(node, 10, 10);
  const bool column_major = node.opset() >= 8 && node.flag("storage_order");
  const Array y = pool(ScalarOp::Max, x, window);
  if (!node.wants_output(1)) return {y};
  const Array positions = max_pool_positions(x, y, window);
  if (!column_major) return {y, positions};

  Shape shape = x.shape();
  const Shape flat = {element_count(shape)};
  Shape index = unflatten(axes_of(flat)[0], shape);
  std::reverse(shape.begin() + 2, shape.end());
  std::reverse(index.begin() + 2, index.end());
  return {y, take(x.iota(DType::I64, flat, flatten(index, shape)), positions, 0)};
}

Array max_unpool(NodeContext& node) {
  const Array x = node.input(0);
  const Window window = window_of(node, to_shape(node.ints("kernel_shape")), /*dilates=*/false);
  require_rank(x, static_cast<int>(window.size()) + 2, "the input");
  Shape shape = x.shape();
  for (size_t axis = 0; axis < window.size(); ++axis) shape[axis + 2] = window[axis].covered(shape[axis + 2]);
  if (node.has_input(2)) shape = node.shape_input(2);
  const Shape flat = {element_count(x.shape())};
  const Array zeros = x.like(0).broadcast({element_count(shape)});
  return scatter_along(ScalarOp::Replace, zeros, node.input(1).reshape(flat), x.reshape(flat), 0).reshape(shape);
}

Array onnx_average_pool(NodeContext& node) {
  return average_pool(node.input(0), pool_window(node, 10, 19), node.opset() >= 7 && node.flag("count_include_pad"));
}

Array lp_pool(NodeContext& node) {
  return p_norm(node.input(0), static_cast<double>(node.integer("p", 2)),
                [&](const Array& terms) { return pool(ScalarOp::Add, terms, pool_window(node, 18, 18)); });
}

Ints spatial_axes(NodeContext& node) { return axis_range(2, node.input(0).rank()); }

Array global_lp_pool(NodeContext& node) {
  return p_norm(node.input(0), static_cast<double>(node.integer("p", 2)),
                [&](const Array& terms) { return terms.sum(spatial_axes(node)); });
}

}  // namespace

Operators layer_operators() {
  return {
      {"Attention", 23, attention},
      {"AveragePool", 1, onnx_average_pool},
      {"Col2Im", 18, col2im},
      {"Conv", 1, conv},
      {"ConvTranspose", 1, conv_transpose},
      {"DeformConv", 19, deform_conv},
      {"Det", 11, [](NodeContext& node) { return determinant(node.input(0)); }},
      {"Einsum", 12, [](NodeContext& node) { return einsum(node.text("equation"), node.inputs()); }},
      {"Gemm", 1, gemm},
      {"GlobalAveragePool", 1, [](NodeContext& node) { return node.input(0).mean(spatial_axes(node)); }},
      {"GlobalLpPool", 2, global_lp_pool},
      {"GlobalMaxPool", 1,
       [](NodeContext& node) {
         return node.input(0).reduce(ScalarOp::Max, spatial_axes(node), /*keep_axes=*/true, Ties::First);
       }},
      {"LpPool", 2, lp_pool},
      {"MatMul", 1, [](NodeContext& node) { return matmul(node.input(0), node.input(1)); }},
      {"MaxPool", 1, max_pool},
      {"MaxUnpool", 9, max_unpool},
      {"RotaryEmbedding", 23, rotary_embedding},
  };
}

}  // namespace ingot::frontend
