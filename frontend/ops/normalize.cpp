#include "frontend/ops/normalize.h"

#include "frontend/ops/activations.h"
#include "frontend/ops/rearrange.h"

namespace ingot::frontend {
namespace {

/// What is taken away before `exp`. Any other number would give the same result.
Array largest_of(const Array& x, const Ints& axes) {
  return x.reduce(ScalarOp::Max, axes, /*keep_axes=*/true, Ties::None);
}

}  // namespace

Array softmax(const Array& x, const Ints& axes) {
  const Array exponentials = (x - largest_of(x, axes)).map(ScalarOp::Exp);
  return exponentials * (1 / exponentials.sum(axes));
}

Array log_softmax(const Array& x, const Ints& axes) {
  const Array shifted = x - largest_of(x, axes);
  return shifted - shifted.map(ScalarOp::Exp).sum(axes).map(ScalarOp::Log);
}

Array log_sum_exp(const Array& x, const Ints& axes, bool keep_axes) {
  const Array largest = largest_of(x, axes);
  // Subtracting an infinity from itself would give NaN.
  const Array shift = where(less(largest.map(ScalarOp::Abs), kInfinity), largest, 0);
  const Array result = (x - shift).map(ScalarOp::Exp).sum(axes).map(ScalarOp::Log) + shift;
  return keep_axes ? result : squeeze(result, axes);
}

Array running_log_sum_exp(const Array& x, int axis) {
  if (max_elements(x.shape()) == 0) return x;
  const Array steps = x.move_axis(axis, 0);
  const auto body = [&](const IndexExpr& step, const Values& carried) {
    const Array larger = maximum(x.with(carried[0]), steps.pick(0, step));
    const Array gap = minimum(x.with(carried[0]), steps.pick(0, step)) - larger;
    const Array finite = less(larger.map(ScalarOp::Abs), kInfinity);
    const Value next = where(finite, larger + gap.map(ScalarOp::Exp).map(ScalarOp::Log1p), larger).value();
    return Values{next, next};
  };
  const Array start = x.like(-kInfinity).broadcast(part(steps.shape(), 1));
  return x.with(x.builder().loop(x.size(axis), {start.value()}, body)[1]).move_axis(0, axis);
}

Array p_norm(const Array& x, double p, const std::function<Array(const Array&)>& sum) {
  require(p > 0, "p is ", p, ", but must be positive");
  if (p == 1) return sum(x.map(ScalarOp::Abs));
  if (p == 2) return sum(x * x).map(ScalarOp::Sqrt);
  return combine(ScalarOp::Pow, sum(combine(ScalarOp::Pow, x.map(ScalarOp::Abs), p)), 1 / p);
}

Moments moments(const Array& x, const Ints& axes) {
  const Array mean = x.mean(axes);
  const Array centred = x - mean;
  return {mean, centred, (centred * centred).mean(axes)};
}

Array inverse_deviation(const Array& variance, double epsilon) { return 1 / (variance + epsilon).map(ScalarOp::Sqrt); }

Array standardize(const Array& x, const Ints& axes, double epsilon) {
  const Moments of_x = moments(x, axes);
  return of_x.centred * inverse_deviation(of_x.variance, epsilon);
}

Array batch_norm(const Array& x, const Array& gamma, const Array& bias, const Array& mean, const Array& variance,
                 double epsilon) {
  const auto per_channel = [&](const Array& parameter) {
    require_shape(parameter, part(x.shape(), 1, 1 + std::max(parameter.rank(), 1)), "a parameter");
    return parameter.cast(x.dtype()).along(1, x.rank());
  };
  const Array scale = gamma / (variance + epsilon).map(ScalarOp::Sqrt).cast(gamma.dtype());
  const Array centred = x - per_channel(mean);
  const Array scaled = centred * per_channel(scale);
  return scaled + per_channel(bias);
}

Array local_response_norm(const Array& x, int64_t size, double alpha, double beta, double bias) {
  require(size > 0, "the size is ", size);
  const IndexExpr& channels = x.size(1);
  Access access{axes_of(x.shape())};
  access.index[1] = access.index[1] + reduction_axes_of({size})[0] - (size - 1) / 2;
  access.keep_within(access.index[1], channels);
  const Array energy = (x * x).reduce(ScalarOp::Add, x.shape(), {size}, access);
  return x / combine(ScalarOp::Pow, energy * (alpha / static_cast<double>(size)) + bias, beta);
}

}  // namespace ingot::frontend
