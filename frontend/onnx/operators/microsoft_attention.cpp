// ONNX Runtime's attention operators.
#include <cmath>

#include "frontend/onnx/operators/conversion.h"
#include "frontend/onnx/operators/microsoft.h"
#include "frontend/ops/attention.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/size_checks.h"

namespace ingot::frontend {
namespace {

/// Each is [batch, heads, sequence, features].
struct Heads {
  Array queries, keys, values;
};

double scale_of(NodeContext& node, const Array& queries) {
  const double stated = node.real("scale", 0);
  return stated != 0 ? stated : 1 / std::sqrt(queries.size(3).constant());
}

/// Which keys take part, from a list of ends, of ends and then starts, or from a tensor that is zero for the others.
Array unpadded(const Array& mask, const Array& keys) {
  const IndexExpr& batch = keys.size(0);
  if (mask.rank() == 2) return less(0, mask).unsqueeze(1).unsqueeze(1);
  if (mask.rank() == 3) return less(0, mask).unsqueeze(1);
  require(mask.shape() == Shape{batch} || mask.shape() == Shape{2 * batch}, "a mask of the form ", *mask.value(),
          " is not supported");
  const Array position = keys.positions(2, mask.dtype()).move_axis(2, 3);
  const Array before_end = less(position, mask.slice(0, 0, batch).along(0, 4));
  if (mask.size(0) == batch) return before_end;
  return before_end & less_equal(mask.slice(0, batch, batch).along(0, 4), position);
}

/// The first `past` keys come before the first query.
Attended attend_masked(NodeContext& node, const Heads& x, const IndexExpr& past, const std::optional<Array>& padding,
                       const std::optional<Array>& bias) {
  AttentionOptions options = {.scale = scale_of(node, x.queries)};
  // Padding is only made unlikely, so that a row with nothing else still has an answer.
  const double penalty = node.real("mask_filter_value", -10000);
  if (padding) options.masks.push_back(where(unpadded(*padding, x.keys), x.queries.like(0), penalty));
  if (bias) options.masks.push_back(*bias);
  if (node.flag("unidirectional")) {
    const Shape shape = {x.queries.size(2), x.keys.size(2)}, i = axes_of(shape);
    require(check_equal(node.builder(), past + shape[0], shape[1]),
            "unidirectional attention needs one new key for each query");
    options.masks.push_back(less_equal(x.queries.iota(DType::I32, shape, i[1] - i[0] - past), 0));
  }
  return attend(x.queries, x.keys, x.values, options);
}

/// From queries, keys and values side by side in the last axis.
Arrays self_attention(NodeContext& node, const Array& projected, const Ints& widths,
                      const std::optional<Array>& padding, const std::optional<Array>& past,
                      const std::optional<Array>& bias) {
  require_off(node, "do_rotary");
  require_off(node, "past_present_share_buffer");
  require_rank(projected, 3, "the projected input");
  require(widths.empty() || widths.size() == 3, "attribute 'qkv_hidden_sizes' needs 3 entries");
  Arrays parts =
      split(projected, 2,
            widths.empty() ? Shape(3, exact_div(projected.size(2), 3, "the weights' width")) : to_shape(widths));
  for (Array& each : parts) each = split_heads(each, node.integer("num_heads"));
  for (int k = 0; past && k < 2; ++k) parts[k + 1] = concat({past->pick(0, k), parts[k + 1]}, 2);
  const Array y = attend_masked(node, {parts[0], parts[1], parts[2]}, past ? past->size(3) : 0, padding, bias).output;
  if (!node.wants_output(1)) return {merge_heads(y)};
  return {merge_heads(y), stack({parts[1], parts[2]}, 0)};
}

Arrays attention(NodeContext& node) {
  require_off(node, "rotary_embedding_dim");
  const Array projected = plus_input(node, matmul(node.input(0), node.input(1)), 2);
  return self_attention(node, projected, node.ints("qkv_hidden_sizes", Ints{}), node.optional_input(3),
                        node.optional_input(4), node.optional_input(5));
}

Arrays qattention(NodeContext& node) {
  const Array x = count_steps(node.input(0), one_number(node, 6));
  const Quantized weights = quantized_matrix(node, Side::Right, 1, 4, 7);
  const Array sums = matmul(x, weights.steps());
  const Array projected = plus_input(node, rescale(sums, scale_input(node, 3) * weights.scale), 2);
  return self_attention(node, projected, {}, node.optional_input(5), node.optional_input(8), std::nullopt);
}

/// Packed inputs are [batch, sequence, heads, 2 or 3, features]. Keys and values of rank 4 have their bias already.
Heads separate_heads(NodeContext& node) {
  const int64_t heads = node.integer("num_heads");
  IndexExpr offset = 0;
  const auto operand = [&](int which) {
    const int source = node.input(0).rank() == 5 ? 0 : which == 2 && node.input(1).rank() == 5 ? 1 : which;
    const Array given = node.input(source);
    if (given.rank() == 4) return given;
    const Array x = given.rank() == 5 ? given.pick(3, which - source).move_axis(2, 1) : split_heads(given, heads);
    if (!node.has_input(3)) return x;
    const IndexExpr width = x.size(1) * x.size(3);
    return x + node.input(3).slice(0, std::exchange(offset, offset + width), width).reshape({heads, 1, x.size(3)});
  };
  return {operand(0), operand(1), operand(2)};
}

Arrays multi_head_attention(NodeContext& node) {
  Heads x = separate_heads(node);
  const IndexExpr past = node.has_input(6) ? node.input(6).size(2) : 0;
  if (node.has_input(6)) {
    x.keys = concat({node.input(6), x.keys}, 2);
    x.values = concat({node.input(7), x.values}, 2);
  }
  const Array y = attend_masked(node, x, past, node.optional_input(4), node.optional_input(5)).output;
  return {merge_heads(y), x.keys, x.values};
}

/// `positions` is [batch or 1, sequence]. The tables of cosines and sines are the input `tables` and the next.
Array rotate(NodeContext& node, const Array& x, const Array& positions, int tables, bool interleaved) {
  const auto angles = [&](int position) {
    require_rank(node.input(position), 2, "a table of angles");
    return take(node.input(position), positions, 0).unsqueeze(1);
  };
  const Array cos = angles(tables);
  return rotate_pairs(x, cos, angles(tables + 1), interleaved);
}

Array rotary_embedding(NodeContext& node) {
  require_off(node, "is_packed_batching");
  require(node.real("scale", 1) == 1, "attribute 'scale' is not supported");
  const Array input = node.input(0), ids = node.input(1);
  const IndexExpr width = 2 * node.input(2).size(-1);
  const int64_t turned = node.integer("rotary_embedding_dim", 0), heads = node.integer("num_heads", 0);
  require(turned == 0 || turned == width, "attribute 'rotary_embedding_dim' does not fit the tables");
  const Array x = input.rank() == 4
                      ? input
                      : split_heads(input, heads > 0 ? heads : exact_div(input.size(-1), width, "the hidden size"));
  // One number is the position of the first token.
  const Shape row = {1, x.size(2)};
  const Array positions = ids.rank() == 2 ? ids : ids.reshape({}) + ids.iota(ids.dtype(), row, axes_of(row)[1]);
  const Array y = rotate(node, x, positions, 2, node.flag("interleaved"));
  return input.rank() == 4 ? y : merge_heads(y);
}

Heads grouped_heads(NodeContext& node) {
  const IndexExpr heads = node.integer("num_heads"), groups = node.integer("kv_num_heads");
  if (node.has_input(1)) {
    return {split_heads(node.input(0), heads), split_heads(node.input(1), groups), split_heads(node.input(2), groups)};
  }
  const Arrays parts = split(split_heads(node.input(0), heads + 2 * groups), 1, {heads, groups, groups});
  return {parts[0], parts[1], parts[2]};
}

/// A cache that has room for `total` tokens or more: what each sequence had before `places`, then x there, then zeros.
Array extend_cache(const std::optional<Array>& cache, const Array& x, const Array& places, const IndexExpr& total) {
  if (!cache) {
    require(check_equal(x.builder(), total, x.size(2)), "without a cache, the total length must be that of the keys");
    return x;
  }
  const Array grown = pad(*cache, Shape(4), replaced(Shape(4), 2, max(total, cache->size(2)) - cache->size(2)));
  const Array kept = where(less(grown.positions(2, DType::I32), places.slice(2, 0, 1)), grown, 0);
  const Shape room = {kept.size(2)};
  const Access access = {replaced(axes_of(x.shape()), 2, subscripts_of(room)[0])};
  return x.with(x.builder().scatter(ScalarOp::Replace, kept.value(), x.value(), {places.value()}, room, access));
}

/// `places` are the positions of the queries among the keys, and `last` that of each sequence's last key.
AttentionOptions grouped_options(NodeContext& node, const Heads& x, const Array& places, const Array& last) {
  AttentionOptions options = {.scale = scale_of(node, x.queries), .softcap = node.real("softcap", 0)};
  const Array key = x.keys.positions(2, DType::I32).move_axis(2, 3);
  if (const std::optional<Array> bias = node.optional_input(10)) {
    options.masks.push_back(pad(*bias, Shape(4), replaced(Shape(4), 3, key.size(3) - bias->size(3))));
  }
  options.masks.push_back(less_equal(key, node.flag("causal", true) ? places : last));
  if (const int64_t window = node.integer("local_window_size", -1); window >= 0) {
    options.masks.push_back(less(places - static_cast<double>(window), key));
  }
  if (node.integer("smooth_softmax", 0) == 1) options.sink = x.queries.like(0);
  if (node.has_input(11)) options.sink = node.input(11).along(1, 4);
  return options;
}

/// Of a first prompt's positions, only the very first is read, and the others follow it.
Array stated_positions(const Array& ids, const IndexExpr& total) {
  require_rank(ids, 2, "the tensor of positions");
  const Array following = ids.pick(0, 0).pick(0, 0) + ids.positions(1);
  return where(equal(number_like(ids, total - ids.size(1)), 0), following, ids);
}

Arrays group_query_attention(NodeContext& node) {
  for (const char* name : {"kv_cache_bit_width", "qk_output", "sliding_window_cache"}) require_off(node, name);
  for (const char* name : {"k_quant_type", "v_quant_type"}) node.choice(name, {"NONE"});
  Heads x = grouped_heads(node);
  const IndexExpr total = node.index_input(6), length = x.queries.size(2);
  const Array last = node.input(5).cast(DType::I32).reshape({x.queries.size(0), 1, 1, 1});
  // A first prompt may be padded on the right, which makes its last position early.
  const Array places = maximum(last - number_like(last, length - 1), 0) + x.queries.positions(2, DType::I32);
  const bool interleaved = node.flag("rotary_interleaved");
  if (node.flag("do_rotary")) {
    const Array counted = places.reshape({places.size(0), length});
    const Array positions = node.has_input(9) ? stated_positions(node.input(9), total) : counted;
    x.queries = rotate(node, x.queries, positions, 7, interleaved);
    x.keys = rotate(node, x.keys, positions, 7, interleaved);
  }
  x.keys = extend_cache(node.optional_input(3), x.keys, places, total);
  x.values = extend_cache(node.optional_input(4), x.values, places, total);
  return {merge_heads(attend(x.queries, x.keys, x.values, grouped_options(node, x, places, last)).output), x.keys,
          x.values};
}

}  // namespace

Operators microsoft_attention_operators() {
  return {
      {"Attention", 1, attention},
      {"GroupQueryAttention", 1, group_query_attention},
      {"MultiHeadAttention", 1, multi_head_attention},
      {"QAttention", 1, qattention},
      {"RotaryEmbedding", 1, rotary_embedding},
  };
}

}  // namespace ingot::frontend
