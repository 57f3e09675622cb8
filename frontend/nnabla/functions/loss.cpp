// Losses and error rates, in which the networks for training and validation end.
#include <limits>

#include "frontend/nnabla/function_table.h"
#include "frontend/ops/activations.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/normalize.h"

namespace ingot::frontend::nnabla {
namespace {

using enum ScalarOp;

Array safe_log(const Array& p) { return maximum(p, std::numeric_limits<float>::min()).map(Log); }

Array distance(Call& call) {
  const Array x = call[0];
  return (x - call[1]).map(Abs);
}

Array squared_error(Call& call) {
  const Array d = distance(call);
  return d * d;
}

Array huber_loss(Call& call) {
  const Array d = distance(call), square = d * d;
  const double delta = call.real("delta");
  return where(less(d, delta), square, (d * 2 - delta) * delta);
}

/// The target counts as an integer.
Array sigmoid_cross_entropy(Call& call) {
  const Array x = call[0], hit = x * call.indices(1).cast(DType::F32);
  return softplus(x) - hit;
}

Array binary_cross_entropy(Call& call) {
  const Array p = call[0], target = call[1], hit = target * safe_log(p), missed = 1 - target;
  return -(hit + missed * safe_log(1 - p));
}

Array binary_error(Call& call) {
  const Array said = less_equal(0.5, call[0]);
  return combine(Xor, said, less_equal(0.5, call[1])).cast(DType::F32);
}

Array labels(Call& call) {
  const Array given = call.indices(1);
  require_shape(given, replaced(call.stored(0).shape(), call.axis(), 1), "the label tensor");
  return given;
}

/// A negative label has no loss.
Array cross_entropy(Call& call, const Array& logarithms) {
  const Array given = labels(call), loss = -take_along(logarithms, maximum(given, 0), call.axis());
  return where(less(given, 0), 0, loss);
}

Array divergence(Call& call) {
  const Array p = call[0], own = (p + 1e-8).map(Log), terms = p * (own - (call[1] + 1e-8).map(Log));
  const int base = call.axis("base_axis", 1);
  return terms.sum(axis_range(base, p.rank()), /*keep_axes=*/false).unsqueeze(base);
}

Array top_n_error(Call& call) {
  const Array x = call[0], at_least = less_equal(take_along(x, labels(call), call.axis()), x);
  return less(call.real("n"), at_least.cast(DType::F32).sum({call.axis()})).cast(DType::F32);
}

Array confusion_matrix(Call& call) {
  const Array x = call[0], given = labels(call);
  const Array cells = stack({given, arg_extreme(Max, x, call.axis())}, x.rank());
  const Array zeros = x.like(0).broadcast(Shape(2, x.size(call.axis())));
  return scatter_nd(Add, zeros, cells, x.like(1).broadcast(given.shape()));
}

}  // namespace

Functions loss_functions() {
  return {
      {"AbsoluteError", distance},
      {"BinaryCrossEntropy", binary_cross_entropy},
      {"BinaryError", binary_error},
      {"CategoricalCrossEntropy", [](Call& call) { return cross_entropy(call, safe_log(call[0])); }},
      {"ConfusionMatrix", confusion_matrix},
      {"EpsilonInsensitiveLoss", [](Call& call) { return relu(distance(call) - call.real("epsilon")); }},
      {"HuberLoss", huber_loss},
      {"KLMultinomial", divergence},
      {"SigmoidCrossEntropy", sigmoid_cross_entropy},
      {"SoftmaxCrossEntropy", [](Call& call) { return cross_entropy(call, log_softmax(call[0], {call.axis()})); }},
      {"SquaredError", squared_error},
      {"TopNError", top_n_error},
  };
}

}  // namespace ingot::frontend::nnabla
