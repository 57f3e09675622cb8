#include "frontend/ops/attention.h"

#include "frontend/ops/activations.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/normalize.h"
#include "frontend/ops/rearrange.h"

namespace ingot::frontend {
namespace {

Array softmax_beside(const Array& scores, const Array& sink) {
  const Array largest = maximum(scores.reduce(ScalarOp::Max, {3}), sink);
  const Array exponentials = (scores - largest).map(ScalarOp::Exp);
  const Array total = exponentials.sum({3});
  return exponentials / (total + (sink - largest).map(ScalarOp::Exp));
}

Array with_masks(Array scores, const AttentionOptions& options) {
  for (const Array& mask : options.masks) {
    scores = mask.dtype() == DType::Bool ? where(mask, scores, -kInfinity) : scores + mask.cast(scores.dtype());
  }
  return scores;
}

Array with_cap(const Array& scores, const AttentionOptions& options) {
  if (options.softcap <= 0) return scores;
  const Array capped = (scores / options.softcap).map(ScalarOp::Tanh) * options.softcap;
  if (!options.masks_before_cap) return capped;
  // Exporters mask a key out with -10000 or less. Capping that would let the key back in.
  return where(less_equal(with_masks(scores.like(0), options), -10000), scores, capped);
}

}  // namespace

Array split_heads(const Array& x, const IndexExpr& heads) {
  require_rank(x, 3, "an input");
  return x.reshape({x.size(0), x.size(1), heads, exact_div(x.size(2), heads, "the hidden size")}).move_axis(2, 1);
}

Array merge_heads(const Array& x) { return x.move_axis(1, 2).reshape({x.size(0), x.size(2), x.size(1) * x.size(3)}); }

Attended attend(const Array& queries, const Array& keys, const Array& values, const AttentionOptions& options) {
  const auto per_query_head = [&](const Array& x) {
    require_rank(x, 4, "a key or value");
    return repeat(x, 1, exact_div(queries.size(1), x.size(1), "the number of query heads").constant(), queries.size(1));
  };
  const Array scaled = matmul(queries * options.scale, per_query_head(keys), false, /*transpose_b=*/true);
  const Array halfway = options.masks_before_cap ? with_masks(scaled, options) : with_cap(scaled, options);
  const Array masked = options.masks_before_cap ? with_cap(halfway, options) : with_masks(halfway, options);
  require_shape(masked, scaled.shape(), "the mask, once broadcast,");
  const Array scores = masked.cast(options.softmax_type.value_or(masked.dtype()));
  const Array weights =
      (options.sink ? softmax_beside(scores, *options.sink) : softmax(scores, {3})).cast(masked.dtype());
  return {matmul(weights, per_query_head(values).cast(weights.dtype())), {scaled, halfway, masked, weights}};
}

Array rotate_pairs(const Array& x, const Array& cos, const Array& sin, bool neighbours) {
  const IndexExpr& pairs = cos.size(-1);
  const IndexExpr rest = x.size(3) - 2 * pairs;
  require(rest.range().lo >= 0, "there are angles for ", 2 * pairs, " features, but a head has ", x.size(3));
  const int64_t step = neighbours ? 2 : 1;
  const Array first = x.slice(3, 0, pairs, step);
  const Array second = x.slice(3, neighbours ? 1 : pairs, pairs, step);
  const Arrays halves = {first * cos - second * sin, first * sin + second * cos};
  const Array turned = neighbours ? stack(halves, 4).reshape(replaced(x.shape(), 3, 2 * pairs)) : concat(halves, 3);
  return rest == 0 ? turned : concat({turned, x.slice(3, 2 * pairs, rest)}, 3);
}

}  // namespace ingot::frontend
