// The linear models and support vector machines of ai.onnx.ml.
#include <numeric>

#include "frontend/onnx/operator_table.h"
#include "frontend/onnx/scores.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/linear_algebra.h"
#include "frontend/ops/svm.h"

namespace ingot::frontend {
namespace {

/// Each row's product with `columns` rows of coefficients.
Array linear_scores(NodeContext& node, const Array& x, int64_t columns) {
  return matmul(x, coefficients(node, "coefficients", x, {columns, x.size(1).constant()}), false, true);
}

Array affine_scores(NodeContext& node, const Array& x, int64_t columns) {
  const Array scores = linear_scores(node, x, columns);
  return reals(node, "intercepts").empty() ? scores : scores + coefficients(node, "intercepts", x, {columns});
}

Array best_column(const Array& scores) { return arg_extreme(ScalarOp::Max, scores, 1); }

Array linear_regressor(NodeContext& node) {
  const Array scores = affine_scores(node, feature_rows(node), node.integer("targets", 1));
  return transformed(scores, post_transform_of(node)).cast(DType::F32);
}

Arrays linear_classifier(NodeContext& node) {
  node.ignore("multi_class");  // It tells how the model was trained.
  const Classes classes(node, "classlabels_ints");
  const Array x = feature_rows(node);
  const PostTransform transform = post_transform_of(node);
  if (classes.count() == 2 && x.size(1) == std::ssize(reals(node, "coefficients"))) {
    const Array score = affine_scores(node, x, 1);
    return classes.outputs(less(0, score), transformed_pair(score, transform, 1));
  }
  const Array scores = affine_scores(node, x, classes.count());
  return classes.outputs(best_column(scores), transformed(scores, transform));
}

SvmKernel kernel_of(NodeContext& node) {
  const auto kind = node.choice<SvmKernel::Kind>("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  const Reals parameters = reals(node, "kernel_params");
  if (parameters.empty()) return {kind};
  require(parameters.size() == 3, "attribute 'kernel_params' needs 3 numbers");
  return {kind, parameters[0], parameters[1], parameters[2]};
}

Array support_kernels(NodeContext& node, const Array& x, int64_t vectors) {
  return kernel_matrix(kernel_of(node), x, coefficients(node, "support_vectors", x, {vectors, x.size(1).constant()}));
}

/// Without support vectors, the coefficients are those of a linear model.
Array scores_without_vectors(NodeContext& node, const Array& x, int64_t columns) {
  require(reals(node, "support_vectors").empty(), "it has support vectors, but does not say how many");
  kernel_of(node);
  return linear_scores(node, x, columns);
}

Array svm_regressor(NodeContext& node) {
  const Array x = feature_rows(node);
  const int64_t vectors = node.integer("n_supports", 0);
  Array score =
      vectors > 0 ? linear_scores(node, support_kernels(node, x, vectors), 1) : scores_without_vectors(node, x, 1);
  score = score + coefficients(node, "rho", x, {1});
  if (node.flag("one_class")) score = where(less(0, score), score.like(1), -1);
  return transformed(score, post_transform_of(node)).cast(DType::F32);
}

/// Platt's sigmoid for each pair, kept off 0 and 1, and then coupled.
Array class_probabilities(NodeContext& node, const Array& scores, int64_t classes) {
  constexpr double kMargin = 1e-7;
  const Ints pairs = {scores.size(1).constant()};
  const Array scaled = scores * coefficients(node, "prob_a", scores, pairs);
  const Array odds = -(scaled + coefficients(node, "prob_b", scores, pairs));
  return couple_pairs(clip(odds.map(ScalarOp::Sigmoid), kMargin, 1 - kMargin), classes);
}

Arrays svm_classifier(NodeContext& node) {
  const Classes classes(node, "classlabels_ints");
  const int64_t count = classes.count();
  const Array x = feature_rows(node);
  const PostTransform transform = post_transform_of(node);
  const Ints per_class = node.ints("vectors_per_class", Ints{});
  if (per_class.empty()) {
    const Array products = scores_without_vectors(node, x, count);
    const Array scores = products + coefficients(node, "rho", x, {1});
    return classes.outputs(best_column(scores), transformed(scores, transform));
  }

  require(count > 1 && std::ssize(per_class) == count && std::ranges::min(per_class) >= 0 &&
              std::ranges::max(per_class) <= kMaxElements / count,
          "attribute 'vectors_per_class' needs a count for each of two or more classes");
  const int64_t vectors = std::reduce(per_class.begin(), per_class.end());
  const Array kernels = support_kernels(node, x, vectors);
  Array scores = pair_scores(kernels, coefficients(node, "coefficients", x, {count - 1, vectors}), per_class);
  scores = scores + coefficients(node, "rho", x, {count * (count - 1) / 2});
  const Array chosen = best_column(pair_wins(scores, count));
  if (!reals(node, "prob_a").empty() || !reals(node, "prob_b").empty()) {
    return classes.outputs(chosen, transformed(class_probabilities(node, scores, count), transform));
  }
  if (count > 2) return classes.outputs(chosen, transformed(scores, transform));
  return classes.outputs(chosen, transformed_pair(scores, transform, transform == PostTransform::None ? 0 : 1));
}

}  // namespace

Operators ml_linear_operators() {
  return {
      {"LinearClassifier", 1, linear_classifier},
      {"LinearRegressor", 1, linear_regressor},
      {"SVMClassifier", 1, svm_classifier},
      {"SVMRegressor", 1, svm_regressor},
  };
}

}  // namespace ingot::frontend
