// What the classifiers and regressors of ai.onnx.ml share.
#pragma once

#include "frontend/onnx/node_context.h"

namespace ingot::frontend {

/// Input 0 as [rows, features], in f64 if it is that and otherwise in f32. A tensor of rank 1 is one row.
Array feature_rows(NodeContext& node);
/// A list of floats, which is empty if the attribute is absent.
Reals reals(NodeContext& node, const std::string& name);
/// A list of floats as a constant of x's type, which must fill the shape.
Array coefficients(NodeContext& node, const std::string& name, const Array& x, const Ints& shape);

enum class PostTransform : uint8_t { None, Softmax, Logistic, SoftmaxZero, Probit };
PostTransform post_transform_of(NodeContext& node);
/// Of [rows, columns].
Array transformed(const Array& scores, PostTransform transform);
/// The transformed scores of two classes, from one column for the second. The first gets `total` less that score.
Array transformed_pair(const Array& score, PostTransform transform, double total);

/// The labels of a classifier or a ZipMap: integers or strings.
class Classes {
 public:
  Classes(NodeContext& node, const std::string& integers_attribute);

  int64_t count() const { return std::ssize(names); }
  /// A classifier's two outputs. `chosen` holds a class's position for each row, as an integer or a bool.
  Arrays outputs(const Array& chosen, const Array& scores) const;

  Texts names;

 private:
  NodeContext* node_;
  Ints integers_;
};

}  // namespace ingot::frontend
