// Reductions, softmax, norms and losses.
#include "frontend/onnx/operator_table.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/normalize.h"
#include "frontend/ops/rearrange.h"

namespace ingot::frontend {
namespace {

using enum ScalarOp;

struct Reduction {
  /// The axes moved from an attribute to an input in opset `moved`.
  explicit Reduction(NodeContext& node, int64_t moved = 18)
      : x(node.input(0)),
        axes(resolve_axes(node.ints_argument("axes", 1, moved).value_or(Ints{}), x.rank())),
        keep_axes(node.flag("keepdims", true)) {
    const bool none_means_none = node.opset() >= moved && node.flag("noop_with_empty_axes");
    if (axes.empty() && !none_means_none) axes = axis_range(0, x.rank());
  }

  Array sum(const Array& terms) const { return terms.sum(axes, keep_axes); }
  /// For roots and logarithms, which integers lack.
  Array as_floats() const { return is_float(x.dtype()) ? x : x.cast(DType::F64); }

  Array x;
  Ints axes;
  bool keep_axes;
};

template <ScalarOp op>
Array reduce(NodeContext& node) {
  const Reduction over(node, op == Add ? 13 : 18);
  return over.x.reduce(op, over.axes, over.keep_axes);
}

Array reduce_mean(NodeContext& node) {
  const Reduction over(node);
  return over.x.mean(over.axes, over.keep_axes);
}

Array reduce_l1(NodeContext& node) {
  const Reduction over(node);
  return over.sum(over.x.map(Abs));
}

Array reduce_l2(NodeContext& node) {
  const Reduction over(node);
  return p_norm(over.as_floats(), 2, [&](const Array& terms) { return over.sum(terms); }).cast(over.x.dtype());
}

Array reduce_sum_square(NodeContext& node) {
  const Reduction over(node);
  return over.sum(over.x * over.x);
}

Array reduce_log_sum(NodeContext& node) {
  const Reduction over(node);
  return over.sum(over.as_floats()).map(Log).cast(over.x.dtype());
}

Array reduce_log_sum_exp(NodeContext& node) {
  const Reduction over(node);
  return log_sum_exp(over.as_floats(), over.axes, over.keep_axes).cast(over.x.dtype());
}

template <ScalarOp op>
Array arg(NodeContext& node) {
  const Array x = node.input(0);
  const int axis = node.axis(x.rank(), 0);
  const Array positions = arg_extreme(op, x, axis, node.opset() >= 12 && node.flag("select_last_index"));
  return node.flag("keepdims", true) ? positions : squeeze(positions, {axis});
}

template <ScalarOp op>
Array running(NodeContext& node) {
  const Array x = node.input(0);
  return cumulate(op, x, resolve_axis(node.int_input(1), x.rank()), node.flag("exclusive"), node.flag("reverse"));
}

/// Before opset 13, all the axes from the named one on count as one.
Ints softmax_axes(NodeContext& node) {
  const int rank = node.input(0).rank();
  return node.opset() < 13 ? axis_range(node.axis(rank, 1), rank) : Ints{node.axis(rank, -1)};
}

Array hardmax(NodeContext& node) {
  const Array x = node.input(0);
  const Ints axes = softmax_axes(node);
  const int axis = static_cast<int>(axes[0]);
  const Array rows =
      axes.size() > 1 ? x.reshape(joined({part(x.shape(), 0, axis), {element_count(part(x.shape(), axis))}})) : x;
  return equal(rows.positions(axis), arg_extreme(Max, rows, axis)).cast(x.dtype()).reshape(x.shape());
}

double epsilon_of(NodeContext& node) { return node.real("epsilon", 1e-5); }

/// The input, in the type that statistics are computed in. A narrower one would only lose precision.
Array stashed_input(NodeContext& node) {
  const Array x = node.input(0);
  return node.dtype("stash_type", DType::F32) == DType::F64 ? x.cast(DType::F64) : x;
}

Arrays batch_normalization(NodeContext& node) {
  const Array x = node.input(0);
  const Array mean = node.input(3);
  const Array variance = node.input(4);
  const double momentum = node.real("momentum", 0.9);
  if (node.opset() < 7) node.ignore("is_test");  // Training shows in the number of outputs.
  if (node.opset() < 9) node.ignore("spatial");  // It shows in the parameters' shapes.
  const auto normalize = [&](const Array& by_mean, const Array& by_variance) {
    return batch_norm(x, node.input(1), node.input(2), by_mean, by_variance, epsilon_of(node));
  };
  if (node.opset() < 14 || !node.flag("training_mode")) return {normalize(mean, variance)};

  Ints axes = axis_range(0, x.rank());
  std::erase(axes, 1);
  const Moments batch = moments(x, axes);
  const Array batch_mean = batch.mean.reshape(mean.shape()).cast(mean.dtype());
  const Array batch_variance = batch.variance.reshape(mean.shape()).cast(mean.dtype());
  return {normalize(batch_mean, batch_variance), mean * momentum + batch_mean * (1 - momentum),
          variance * momentum + batch_variance * (1 - momentum)};
}

/// Applies inputs 1 and 2, which have one element for each position of axis 1.
Array scale_and_shift(NodeContext& node, const Array& x) {
  const auto parameter = [&](int position) {
    require_shape(node.input(position), {x.size(1)}, "the scale or bias");
    return node.input(position).along(1, x.rank());
  };
  const Array scaled = x * parameter(1);
  return scaled + parameter(2);
}

Array instance_normalization(NodeContext& node) {
  const Array x = node.input(0);
  return scale_and_shift(node, standardize(x, axis_range(2, x.rank()), epsilon_of(node)));
}

Array group_normalization(NodeContext& node) {
  const Array x = node.input(0);
  const bool per_channel = node.opset() >= 21;
  const int64_t groups = node.integer("num_groups");
  const Shape shape =
      joined({{x.size(0), groups, exact_div(x.size(1), groups, "the number of channels")}, part(x.shape(), 2)});
  const Array grouped = (per_channel ? stashed_input(node) : x).reshape(shape);
  const Array y = standardize(grouped, axis_range(2, grouped.rank()), epsilon_of(node)).cast(x.dtype());
  return per_channel ? scale_and_shift(node, y.reshape(x.shape())) : scale_and_shift(node, y).reshape(x.shape());
}

Arrays layer_normalization(NodeContext& node) {
  const Array x = stashed_input(node);
  const Moments of_x = moments(x, axis_range(node.axis(x.rank(), -1), x.rank()));
  const Array inverse = inverse_deviation(of_x.variance, epsilon_of(node));
  Array y = (of_x.centred * inverse).cast(node.input(0).dtype()) * node.input(1);
  if (node.has_input(2)) y = y + node.input(2);
  require_shape(y, x.shape(), "the scale or bias, once broadcast,");
  const DType stash = node.dtype("stash_type", DType::F32);
  return {y, of_x.mean.cast(stash), inverse.cast(stash)};
}

Array rms_normalization(NodeContext& node) {
  const Array x = stashed_input(node);
  const Array scale = node.input(1);
  const Array mean_square = (x * x).mean(axis_range(node.axis(x.rank(), -1), x.rank()));
  return (x * inverse_deviation(mean_square, epsilon_of(node))).cast(scale.dtype()) * scale;
}

Array mean_variance_normalization(NodeContext& node) {
  const Array x = node.input(0);
  const Ints axes = resolve_axes(node.ints("axes", Ints{0, 2, 3}), x.rank());
  const Moments of_x = moments(x, axes.empty() ? axis_range(0, x.rank()) : axes);
  return of_x.centred / (of_x.variance.map(Sqrt) + (node.opset() >= 29 ? node.real("epsilon", 1e-9) : 1e-9));
}

Array lp_normalization(NodeContext& node) {
  const Array x = node.input(0);
  const Ints axes = {node.axis(x.rank(), -1)};
  const Array norm =
      p_norm(x, static_cast<double>(node.integer("p", 2)), [&](const Array& terms) { return terms.sum(axes); });
  return where(equal(norm, 0), 0, x / norm);
}

Array lrn(NodeContext& node) {
  return local_response_norm(node.input(0), node.integer("size"), node.real("alpha", 1e-4), node.real("beta", 0.75),
                             node.real("bias", 1));
}

Array likelihood_loss(NodeContext& node, const Array& log_probabilities) {
  Array target = node.input(1);
  require_shape(target, joined({{log_probabilities.size(0)}, part(log_probabilities.shape(), 2)}), "the target");
  std::optional<Array> ignored;
  if (const auto index = node.attribute<int64_t>("ignore_index")) {
    ignored = equal(target.cast(DType::I64), node.constant(Tensor::of_ints({*index}).reshaped({})));
    target = where(*ignored, 0, target);
  }
  const auto counted = [&](const Array& x) { return ignored ? where(*ignored, 0, x) : x; };
  const Array picked = take_along(log_probabilities, target.unsqueeze(1), 1).reshape(target.shape());
  const Array weights = node.has_input(2) ? take(node.input(2), target, 0) : picked.like(1).broadcast(target.shape());
  const Array losses = counted(-picked * weights);
  const Ints all = axis_range(0, target.rank());
  switch (node.choice("reduction", {"mean", "sum", "none"})) {
    case 0: return losses.sum(all, false) / counted(weights).sum(all, false);
    case 1: return losses.sum(all, false);
    default: return losses;
  }
}

Arrays cross_entropy_loss(NodeContext& node) {
  const Array log_probabilities = log_softmax(node.input(0), {resolve_axis(1, node.input(0).rank())});
  return {likelihood_loss(node, log_probabilities), log_probabilities};
}

}  // namespace

Operators reduction_operators() {
  return {
      {"ArgMax", 1, arg<Max>},
      {"ArgMin", 1, arg<Min>},
      {"BatchNormalization", 6, batch_normalization},
      {"CumProd", 26, running<Mul>},
      {"CumSum", 11, running<Add>},
      {"GroupNormalization", 18, group_normalization},
      {"Hardmax", 1, hardmax},
      {"InstanceNormalization", 1, instance_normalization},
      {"LRN", 1, lrn},
      {"LayerNormalization", 1, layer_normalization},  // ONNX Runtime writes it before opset 17 too.
      {"LogCumSumExp", 29,
       [](NodeContext& node) { return running_log_sum_exp(node.input(0), node.axis(node.input(0).rank(), 0)); }},
      {"LogSoftmax", 1, [](NodeContext& node) { return log_softmax(node.input(0), softmax_axes(node)); }},
      {"LpNormalization", 1, lp_normalization},
      {"MeanVarianceNormalization", 9, mean_variance_normalization},
      {"NegativeLogLikelihoodLoss", 12, [](NodeContext& node) { return likelihood_loss(node, node.input(0)); }},
      {"RMSNormalization", 23, rms_normalization},
      {"ReduceL1", 1, reduce_l1},
      {"ReduceL2", 1, reduce_l2},
      {"ReduceLogSum", 1, reduce_log_sum},
      {"ReduceLogSumExp", 1, reduce_log_sum_exp},
      {"ReduceMax", 1, reduce<Max>},
      {"ReduceMean", 1, reduce_mean},
      {"ReduceMin", 1, reduce<Min>},
      {"ReduceProd", 1, reduce<Mul>},
      {"ReduceSum", 1, reduce<Add>},
      {"ReduceSumSquare", 1, reduce_sum_square},
      {"Softmax", 1, [](NodeContext& node) { return softmax(node.input(0), softmax_axes(node)); }},
      {"SoftmaxCrossEntropyLoss", 12, cross_entropy_loss},
  };
}

}  // namespace ingot::frontend
