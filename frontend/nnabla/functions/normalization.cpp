// Norms of data and of weights.
#include <llvm/ADT/STLExtras.h>

#include "frontend/nnabla/function_table.h"
#include "frontend/nnabla/functions/layer.h"
#include "frontend/ops/activations.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/normalize.h"
#include "frontend/ops/rearrange.h"

namespace ingot::frontend::nnabla {
namespace {

using enum ScalarOp;

Ints all_but(const Ints& kept, const Array& x) {
  Ints others = axis_range(0, x.rank());
  std::erase_if(others, [&](int64_t axis) { return llvm::is_contained(kept, axis); });
  return others;
}

/// The inputs from `first` on are the bias and the gain, unless attributes say that they are left out.
Array scale_and_shift(Call& call, const Array& x, int first = 1) {
  const bool shifts = !call.flag("no_bias");
  const Array scaled = call.flag("no_scale") ? x : x * call[shifts ? first + 1 : first];
  const Array y = shifts ? scaled + call[first] : scaled;
  require_shape(y, x.shape(), "the result, with the bias and gain,");
  return y;
}

/// Gives the standardized array, then its mean and variance for each position of the `kept` axes.
Arrays standardize_each(Call& call, const Array& x, const Ints& kept) {
  const Moments of_x = moments(x, all_but(kept, x));
  return {of_x.centred * inverse_deviation(of_x.variance, call.real("eps")), of_x.mean, of_x.variance};
}

Arrays normalize_each(Call& call, const Array& x, const Ints& kept, int first = 1) {
  Arrays results = standardize_each(call, x, kept);
  results[0] = scale_and_shift(call, results[0], first);
  return results;
}

Ints batch_and_channel(Call& call) {
  Ints axes = call.axes("batch_axis");
  axes.push_back(call.axis("channel_axis"));
  return axes;
}

Arrays plain_batch_normalization(Call& call) {
  const Array x = call[0];
  const Ints axes = call.ints("axes", {1});
  require(axes.size() == 1, "it takes one axis");
  return batch_normalization(call, x, resolve_axis(axes[0], x.rank()), 1);
}

Arrays fused_batch_normalization(Call& call) {
  Arrays results = plain_batch_normalization(call);
  call.choice("nonlinearity", {"relu"});
  results[0] = relu(call.input_count() > 5 ? results[0] + call[5] : results[0]);
  return results;
}

Arrays group_normalization(Call& call) {
  const Array x = call[0];
  const int axis = call.axis("channel_axis");
  const int64_t groups = call.count("num_groups");
  const Shape grouped = {groups, exact_div(x.size(axis), groups, "the number of channels")};
  const Shape shape = joined({part(x.shape(), 0, axis), grouped, part(x.shape(), axis + 1)});
  Arrays results = standardize_each(call, x.reshape(shape), batch_and_channel(call));
  results[0] = scale_and_shift(call, results[0].reshape(x.shape()));
  return results;
}

Array norm(Call& call, bool keep_axes) {
  return p_norm(call[0], call.real("p", 2), [&](const Array& terms) { return terms.sum(call.axes(), keep_axes); });
}

Array norm_normalization(Call& call) {
  const Array x = call[0];
  return x / norm(call, /*keep_axes=*/true);
}

Array to_unit_length(const Array& x, const Ints& axes, double epsilon) {
  return x * inverse_deviation((x * x).sum(axes), epsilon);
}

Array weight_normalization(Call& call) {
  const Array w = call[0], gain = call[1];
  const int axis = call.axis("dim");
  require_shape(gain, {w.size(axis)}, "the gain");
  const Array unit = to_unit_length(w, all_but({axis}, w), call.real("eps", 1e-12));
  return unit * gain.along(axis, w.rank());
}

/// Divides by the largest singular value, which power iteration estimates from the vector u.
Arrays spectral_norm(Call& call) {
  constexpr int64_t kMaxIterations = 1000;
  const Array w = call[0], start = call[1], matrix = to_matrix(w.move_axis(call.axis("dim"), 0), 1);
  const double epsilon = call.real("eps", 1e-12);
  require(call.count("itr") <= kMaxIterations, "it takes at most ", kMaxIterations, " iterations");
  Array u = start.reshape({matrix.size(0)}), product = u;
  for (int64_t round = 0; round < call.count("itr"); ++round) {
    product = matmul(matrix, to_unit_length(matmul(u, matrix), {0}, epsilon));
    u = to_unit_length(product, {0}, epsilon);
  }
  if (!call.flag("test")) call.write(1, u.reshape(start.shape()));
  const Array y = w / matmul(u, product);
  return call.flag("output_u") ? Arrays{y, start} : Arrays{y};
}

Array mean_subtraction(Call& call) {
  const Array x = call[0];
  const int base = call.axis("base_axis");
  require_shape(call[1], part(x.shape(), base), "the mean");
  call.optional(2);  // The count of batches, which only an update needs.
  if (call.flag("update_running_mean")) {
    const Array next = call[2] + 1, mean = call[1];
    const Array step = x.mean(axis_range(0, base), /*keep_axes=*/false) - mean;
    call.write(1, mean + step / next.reshape({}));
    call.write(2, next);
  }
  return x - call[1];
}

/// Its second input is for gradients.
Array adversarial_noise(Call& call) {
  const Array x = call.inputs()[0];
  return to_unit_length(x, axis_range(call.axis("base_axis", 1), x.rank()), 1e-8) * call.real("eps");
}

}  // namespace

Arrays batch_normalization(Call& call, const Array& x, int axis, int first) {
  const int at = first + (call.flag("no_bias") ? 0 : 1) + (call.flag("no_scale") ? 0 : 1);
  const Array mean = call[at], variance = call[at + 1];
  for (const Array& each : {mean, variance})
    require_shape(each, replaced(Shape(x.rank(), 1), axis, x.size(axis)), "the mean or variance");
  if (call.flag("batch_stat")) return normalize_each(call, x, {axis}, first);
  const Array centred = x - mean;
  return {scale_and_shift(call, centred * inverse_deviation(variance, call.real("eps")), first), mean, variance};
}

Functions normalization_functions() {
  return {
      {"BatchNormalization", plain_batch_normalization},
      {"FusedBatchNormalization", fused_batch_normalization},
      {"GroupNormalization", group_normalization},
      {"InstanceNormalization", [](Call& call) { return normalize_each(call, call[0], batch_and_channel(call)); }},
      {"LayerNormalization", [](Call& call) { return normalize_each(call, call[0], call.axes("batch_axis")); }},
      {"MeanSubtraction", mean_subtraction},
      {"Norm", [](Call& call) { return norm(call, call.flag("keep_dims")); }},
      {"NormNormalization", norm_normalization},
      {"SpectralNorm", spectral_norm},
      {"SyncBatchNormalization", plain_batch_normalization},
      {"TensorNormalization", [](Call& call) { return normalize_each(call, call[0], call.axes()); }},
      {"VATNoise", adversarial_noise},
      {"WeightNormalization", weight_normalization},
      {"WeightStandardization",
       [](Call& call) { return standardize_each(call, call[0], {call.axis("channel_axis")}); }},
  };
}

}  // namespace ingot::frontend::nnabla
