// Constants that are computed from positions, as expressions. Unlike their values, these hold at any length.
#pragma once

#include "frontend/ops/fraction.h"
#include "frontend/stream/signal.h"
#include "ir/builder.h"
#include "ir/evaluate.h"

namespace ingot::frontend {

class Formulas {
 public:
  explicit Formulas(Constants& constants) : constants_(constants) {}

  /// The elements of a tensor of whole numbers, over `axes_of(shape)`, to which it is broadcast.
  std::optional<IndexExpr> whole(Value value, const Shape& shape);
  /// After how many positions a map of iotas is certain to repeat, from the first on.
  std::optional<int64_t> period(Value value, int axis);
  /// The first positions of a tensor that has a period.
  Value head(Builder& b, Value value, int axis, int64_t count);

 private:
  std::optional<Fraction> at(Value value, const Shape& index);
  std::optional<Fraction> derive(Value value);
  std::optional<Fraction> derive_map(const Node& node);
  std::optional<int64_t> derive_period(Value value, int axis);

  Constants& constants_;
  std::unordered_map<Value, std::optional<Fraction>> formulas_;
  std::map<std::pair<Value, int>, std::optional<int64_t>> periods_;
  std::map<std::tuple<Value, int, int64_t>, Value> heads_;
};

/// With the position along an endless signal in place of that axis.
inline IndexExpr along(const IndexExpr& formula, int axis) {
  return formula.substitute({{cat('i', axis), position_variable()}});
}

}  // namespace ingot::frontend
