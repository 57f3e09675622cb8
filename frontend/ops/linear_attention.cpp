#include "frontend/ops/linear_attention.h"

#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/rearrange.h"

namespace ingot::frontend {

Arrays attend_linearly(const LinearAttention& layer, bool keep_states) {
  const Array& queries = layer.queries;
  const IndexExpr& heads = layer.state.size(1);
  const Shape grouped = {queries.size(0), heads, exact_div(queries.size(2), heads, "the number of query heads"),
                         queries.size(3)};
  const auto body = [&](const IndexExpr& step, const Values& carried) {
    const Array key = layer.keys.pick(1, step);
    Array state = queries.with(carried[0]);
    Array update = layer.values.pick(1, step).unsqueeze(2);
    if (layer.decay) state = state * layer.decay->pick(1, step).map(ScalarOp::Exp).unsqueeze(3);
    if (layer.rate) update = (update - matmul(key.unsqueeze(2), state)) * layer.rate->pick(1, step).unsqueeze(3);
    state = state + key.unsqueeze(3) * update;
    Arrays results = {state, matmul(queries.pick(1, step).reshape(grouped), state)};
    if (keep_states) results.push_back(state);
    return values_of(results);
  };
  if (queries.size(1) == 0) {
    return {queries.like(0).broadcast(replaced(queries.shape(), 3, layer.values.size(3))), layer.state,
            layer.state.unsqueeze(1).slice(1, 0, 0)};
  }
  const Arrays results = queries.with(queries.builder().loop(queries.size(1), {layer.state.value()}, body));
  Arrays outputs = {results[1].move_axis(0, 1).reshape(replaced(queries.shape(), 3, layer.values.size(3))), results[0]};
  if (keep_states) outputs.push_back(results[2].move_axis(0, 1));
  return outputs;
}

}  // namespace ingot::frontend
