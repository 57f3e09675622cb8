// The fused layers of recent language models.
#include <cmath>

#include "frontend/onnx/operator_table.h"
#include "frontend/ops/activations.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/linear_attention.h"
#include "frontend/ops/rearrange.h"
#include "frontend/ops/size_checks.h"
#include "frontend/ops/windows.h"

namespace ingot::frontend {
namespace {

Array gated(NodeContext& node, const Array& gate) {
  return gate * fitted(node.input(1), gate.shape(), "the second input");
}

Array swi_glu(NodeContext& node) {
  const Array x = node.input(0);
  return gated(node, x * (x * node.real("alpha", 1)).map(ScalarOp::Sigmoid));
}

Array ge_glu(NodeContext& node) {
  return gated(node,
               node.choice("approximate", {"none", "tanh"}) == 0 ? gelu(node.input(0)) : gelu_by_tanh(node.input(0)));
}

Arrays causal_conv_with_state(NodeContext& node) {
  const Array x = node.input(0);
  const Array weights = node.input(1);
  require_rank(x, 3, "the input");
  require_shape(weights, {x.size(1), 1, weights.size(-1)}, "the filter");
  const WindowAxis window{weights.size(2), 1, node.opset() >= 29 ? node.integer("dilation", 1) : 1};
  require(window.dilation > 0 && window.size != 0, "the dilation and the filter's size must be positive");
  const Shape history = replaced(x.shape(), 2, window.span() - 1);
  const Array past = node.has_input(3) ? fitted(node.input(3), history, "the state") : x.like(0).broadcast(history);
  const Array all = concat({past, x}, 2);
  const Array y = add_channel_bias(convolve(all, weights, {window}, x.size(1).constant()), node.optional_input(2));
  return {node.choice("activation", {"none", "silu", "swish"}) == 0 ? y : y * y.map(ScalarOp::Sigmoid),
          all.slice(2, x.size(2), history[2])};
}

Arrays linear_attention(NodeContext& node) {
  node.ignore("chunk_size");  // A hint for speed.
  const Array first = node.input(0);
  const auto by_heads = [&](int position, int64_t heads) {
    const Array x = fitted(node.input(position), replaced(first.shape(), 2, node.input(position).size(-1)), "an input");
    return x.reshape({x.size(0), x.size(1), heads, exact_div(x.size(2), heads, "the number of features")});
  };
  const int64_t key_heads = node.integer("kv_num_heads");
  const int64_t stated = node.opset() >= 29 ? node.integer("v_num_heads", 0) : 0;
  const int64_t heads = stated == 0 ? key_heads : stated;
  require(stated == 0 || node.integer("q_num_heads") == key_heads,
          "'v_num_heads' needs as many query heads as key heads");
  const int64_t sharing = exact_div(heads, key_heads, "the number of value heads").constant();
  const auto shared = [&](const Array& x) { return repeat(x, 2, sharing, x.size(2) * sharing); };

  const Array keys = shared(by_heads(1, key_heads));
  const Array values = by_heads(2, heads);
  const Shape state = {first.size(0), heads, keys.size(3), values.size(3)};
  LinearAttention layer{shared(by_heads(0, node.integer("q_num_heads"))), keys, values,
                        node.has_input(3) ? fitted(node.input(3), state, "the state") : keys.like(0).broadcast(state)};
  const int rule = node.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
  if (rule < 2) layer.decay = by_heads(4, heads);
  if (rule % 2 == 0) layer.rate = by_heads(5, node.input(5).size(-1).constant());

  Arrays outputs = attend_linearly(layer, node.opset() >= 29 && node.wants_output(2));
  const double scale = node.real("scale", 0) != 0 ? node.real("scale") : 1 / std::sqrt(keys.size(3).constant());
  outputs[0] = (outputs[0] * scale).reshape(replaced(first.shape(), 2, outputs[0].size(2) * values.size(3)));
  return outputs;
}

/// A loop over the choices reads each chosen matrix where it lies, where a gather would copy it.
Array grouped_mat_mul(NodeContext& node) {
  const Array x = node.input(0);
  const Array weights = node.input(1);
  require_rank(x, 2, "the input");
  require_rank(weights, 3, "the stack of weights");
  const Array groups = fitted(node.input(2), {x.size(0), node.input(2).size(-1)}, "the list of groups");
  const bool transposed = node.flag("transB");
  const Shape shape = joined({groups.shape(), {weights.size(transposed ? 1 : 2)}});
  const auto body = [&](const IndexExpr& choice, const Values&) {
    const Shape at = unflatten(choice, groups.shape());
    const IndexExpr group = node.builder().symbol(groups.view({}, {at}).value(), {0, weights.size(0).constant() - 1});
    return values_of({matmul(x.pick(0, at[0]), weights.pick(0, group), false, transposed)});
  };
  const Array y = max_elements(shape) == 0
                      ? x.like(0).broadcast(shape)
                      : x.with(node.builder().loop(element_count(groups.shape()), {}, body)[0]).reshape(shape);
  return node.has_input(3) ? y + take(fitted(node.input(3), {weights.size(0), shape[2]}, "the bias"), groups, 0) : y;
}

}  // namespace

Operators language_operators() {
  return {
      {"CausalConvWithState", 27, causal_conv_with_state},
      {"GeGLU", 29, ge_glu},
      {"GroupedMatMul", 29, grouped_mat_mul},
      {"LinearAttention", 27, linear_attention},
      {"SwiGLU", 28, swi_glu},
  };
}

}  // namespace ingot::frontend
