// Operators that combine the elements along axes.
#include <algorithm>
#include <bit>
#include <cmath>

#include "frontend/ops/indexing.h"
#include "frontend/ops/normalize.h"
#include "frontend/tflite/operator_table.h"
#include "frontend/tflite/quantized.h"

namespace ingot::frontend::tflite {
namespace {

using enum ScalarOp;

/// An axis may be named twice.
Ints reduced_axes(const Call& call) {
  std::set<int64_t> axes;
  for (const int64_t axis : call.ints(1)) {
    if (call[0].rank() > 0) axes.insert(resolve_axis(axis, call[0].rank()));
  }
  return {axes.begin(), axes.end()};
}

bool keeps_axes(const Call& call) { return call.options<flat::Reducer>().keeps_axes(); }

Operator reduction(ScalarOp op) {
  return [=](const Call& call) {
    require(!call.is_quantized() || have_same_scales(call.input(0), call.output()),
            "its output must have the scale and the zero point of its input");
    return call[0].reduce(op, reduced_axes(call), keeps_axes(call));
  };
}

/// A mean's division is folded into the multiplier, after that has been rounded.
Array sum_codes(const Call& call, bool divides) {
  const Array x = call[0].cast(DType::I32);
  const Ints axes = reduced_axes(call);
  IndexExpr count = 1;
  for (const int64_t axis : axes) count = count * x.shape()[axis];
  Multiplier factor = multiplier_of(scale_of(call.input(0)) / scale_of(call.output()));
  if (divides && count != 0) {
    require(count.is_constant(), "a quantized mean needs a fixed number of elements; fix the sizes with --dim");
    const int shift =
        std::min<int>({static_cast<int>(std::bit_width<uint64_t>(count.constant())) - 1, 32, 31 + factor.shift});
    factor = {static_cast<int32_t>((int64_t{factor.fraction} << shift) / count.constant()), factor.shift - shift};
  }
  const Array sum = x.sum(axes, keeps_axes(call));
  return store_codes(rescale(sum - number_like(sum, count * call.input(0).quantization().zero_point), factor),
                     call.output());
}

Results sum(const Call& call) {
  return call.is_quantized() ? sum_codes(call, /*divides=*/false) : call[0].sum(reduced_axes(call), keeps_axes(call));
}

Results mean(const Call& call) {
  return call.is_quantized() ? sum_codes(call, /*divides=*/true) : call[0].mean(reduced_axes(call), keeps_axes(call));
}

/// To stay in range, each factor takes an equal share of the rescaling. That rounds, so their order matters.
Results product(const Call& call) {
  const Ints axes = reduced_axes(call);
  if (!call.is_quantized()) return call[0].reduce(Mul, axes, keeps_axes(call));
  const Array x = call[0];
  IndexExpr count = 1;
  Shape shape;
  Ints order = axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool reduced = std::ranges::count(axes, axis) > 0;
    if (reduced) count = count * x.size(axis);
    if (!reduced) order.push_back(axis);
    if (!reduced || keeps_axes(call)) shape.push_back(reduced ? 1 : x.size(axis));
  }
  require(count.is_constant() && count != 0, "a quantized product needs a fixed number of factors, and at least one");
  const double share =
      scale_of(call.input(0)) / std::pow(scale_of(call.output()), 1 / static_cast<double>(count.constant()));
  const Array factors = x.transpose(order).reshape(joined({{count}, shape}));
  const auto steps = [&](const IndexExpr& k) { return steps_of(factors.pick(0, k), call.input(0), DType::I64); };
  const auto body = [&](const IndexExpr& trip, const Values& carried) {
    return values_of({rescale(x.with(carried[0]).cast(DType::I64) * steps(trip + 1), share)});
  };
  Array all = steps(0).cast(DType::I32);
  if (count != 1) all = x.with(call.builder().loop(count - 1, values_of({all}), body)[0]);
  return store_codes(rescale(all.cast(DType::I64), share), call.output());
}

Operator arg_reduction(ScalarOp op) {
  return [=](const Call& call) {
    const int axis = resolve_axis(call.integer(1), call[0].rank());
    return arg_extreme(op, call[0], axis).pick(axis, 0).cast(call.output().dtype);
  };
}

Results cumsum(const Call& call) {
  const auto& o = call.options<flat::Cumsum>();
  const Array x = call.is_quantized() ? steps_of(call, 0) : call[0];
  const Array sums = cumulate(Add, x, resolve_axis(call.integer(1), x.rank()), o.exclusive(), o.reverse());
  return call.is_quantized() ? store_running_sum(call, sums) : sums;
}

Results l2_normalization(const Call& call) {
  const Array x = call.is_quantized() ? steps_of(call, 0) : call[0];
  const Array squares = (x * x).sum({resolve_axis(-1, x.rank())});
  if (!call.is_quantized())
    return activate(x / maximum(squares.map(Sqrt), 1e-6), fused(call.options<flat::L2Norm>().activation()));
  require(size_of(call.output().dtype) == 1, "it does not take 16-bit tensors");
  const Multipliers root = inverse_square_root(squares);
  const Interval limits = limits_of(call.output().dtype);
  const Array steps = limits.lo == 0 ? rescale(x << 7, root) : rescale(x, Multipliers{root.fraction, root.shift + 7});
  return clamp_to(steps + static_cast<double>(limits.lo + 128), limits).cast(call.output().dtype);
}

Results local_response_normalization(const Call& call) {
  const auto& o = call.options<flat::ResponseNorm>();
  require_plain(call);
  require_rank(call[0], 4, "the input");
  require(o.radius() >= 0, "the radius is negative");
  const int64_t size = 2 * int64_t{o.radius()} + 1;
  const double alpha = o.alpha() * static_cast<double>(size);
  return local_response_norm(call[0].move_axis(3, 1), size, alpha, o.beta(), o.bias()).move_axis(1, 3);
}

}  // namespace

Operators reduction_operators() {
  return {
      {"ARG_MAX", arg_reduction(Max)},
      {"ARG_MIN", arg_reduction(Min)},
      {"CUMSUM", cumsum},
      {"L2_NORMALIZATION", l2_normalization},
      {"LOCAL_RESPONSE_NORMALIZATION", local_response_normalization},
      {"MEAN", mean},
      {"REDUCE_ALL", reduction(Min)},
      {"REDUCE_ANY", reduction(Max)},
      {"REDUCE_MAX", reduction(Max)},
      {"REDUCE_MIN", reduction(Min)},
      {"REDUCE_PROD", product},
      {"SUM", sum},
  };
}

}  // namespace ingot::frontend::tflite
