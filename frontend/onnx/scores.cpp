#include "frontend/onnx/scores.h"

#include <numbers>

#include "frontend/onnx/labels.h"
#include "frontend/ops/activations.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/normalize.h"
#include "frontend/ops/tables.h"

namespace ingot::frontend {
namespace {

using enum ScalarOp;

/// By Winitzki's approximation to the inverse error function, as in ONNX's reference and ONNX Runtime.
Array probit(const Array& p) {
  constexpr double kShape = 0.147;
  const Array x = p * 2 - 1;
  const Array logarithm = (-(x * x)).map(Log1p);
  const Array middle = logarithm / 2 + 2 / (std::numbers::pi * kShape);
  const Array size = (((middle * middle - logarithm / kShape).map(Sqrt) - middle) * 2).map(Sqrt);
  return where(less(x, 0), -size, size);
}

Array softmax_of_nonzero(const Array& scores) {
  const Array zero = less_equal(scores.map(Abs), 1e-7);
  return where(zero, 0, softmax(where(zero, -kInfinity, scores), {1}));
}

}  // namespace

Array feature_rows(NodeContext& node) {
  const Array x = node.input(0);
  require(x.rank() == 1 || x.rank() == 2, "the input is ", *x.value(), ", but must have rank 1 or 2");
  return (x.rank() == 1 ? x.unsqueeze(0) : x).cast(x.dtype() == DType::F64 ? DType::F64 : DType::F32);
}

Reals reals(NodeContext& node, const std::string& name) { return node.attribute<Reals>(name).value_or(Reals{}); }

Array coefficients(NodeContext& node, const std::string& name, const Array& x, const Ints& shape) {
  const Reals numbers = reals(node, name);
  require(std::ssize(numbers) == max_elements(to_shape(shape)), "attribute '", name, "' has ", numbers.size(),
          " numbers, but needs ", join(shape, " x "));
  return table_like(x, shape, numbers);
}

PostTransform post_transform_of(NodeContext& node) {
  return node.choice<PostTransform>("post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
}

Array transformed(const Array& scores, PostTransform transform) {
  switch (transform) {
    case PostTransform::Softmax: return softmax(scores, {1});
    case PostTransform::Logistic: return scores.map(Sigmoid);
    case PostTransform::SoftmaxZero: return softmax_of_nonzero(scores);
    case PostTransform::Probit: return probit(scores);
    case PostTransform::None: break;
  }
  return scores;
}

Array transformed_pair(const Array& score, PostTransform transform, double total) {
  if (transform == PostTransform::Logistic) return concat({-score, score}, 1).map(Sigmoid);
  if (transform == PostTransform::Probit) return probit(concat({1 - score, score}, 1));
  // ONNX Runtime applies no softmax to a single score.
  return concat({total - score, score}, 1);
}

Classes::Classes(NodeContext& node, const std::string& integers_attribute)
    : names(node.attribute<Texts>("classlabels_strings").value_or(Texts{})),
      node_(&node),
      integers_(node.ints(integers_attribute, Ints{})) {
  require(names.empty() != integers_.empty(), "it needs either 'classlabels_strings' or '", integers_attribute, "'");
  for (const int64_t label : integers_) names.push_back(cat(label));
}

Arrays Classes::outputs(const Array& chosen, const Array& scores) const {
  const Array positions = chosen.reshape({chosen.size(0)}).cast(DType::I64);
  const Array labels = integers_.empty() ? chosen.with(with_labels(node_->importer(), positions.value(), {names}))
                                         : take(integer_table(chosen, integers_), positions, 0);
  return {labels, scores.cast(DType::F32)};
}

}  // namespace ingot::frontend
