// Where the elements of a value come from, however it was sliced, joined, rolled and assigned to. The passes on state
// go by this, so that the spelling of an update does not matter.
#pragma once

#include <llvm/ADT/SetVector.h>

#include "ir/builder.h"
#include "ir/evaluate.h"
#include "passes/graph/readers.h"

namespace ingot {

/// A box of elements: a piece of one tensor, or else two boxes side by side.
struct Mosaic {
  Shape start, shape;
  Value source = nullptr;
  Access access;  ///< Of the source, at `axes_of(shape)`.
  int axis = 0;   ///< Along which the halves lie.
  std::vector<Mosaic> halves;

  std::vector<Mosaic> pieces() const;
  /// Where its elements lie in the whole.
  Shape position() const;
  Value build(Builder& b) const;
};

/// Follows the nodes that only move the elements of one value about.
class Tracer {
 public:
  Tracer(const Readers& readers, Value origin);
  /// Follows all that move elements about.
  Tracer() = default;

  /// Whether a value holds some of the origin's elements as they are.
  bool carries(Value value) const { return carriers_.empty() || carriers_.contains(value); }
  llvm::ArrayRef<Value> carriers() const { return carriers_.getArrayRef(); }
  /// `value` read through `access` at `axes_of(shape)`. Only what carries the origin is taken apart.
  Mosaic trace(Value value, const Shape& shape, const Access& access);
  Mosaic trace(Value value) { return trace(value, value->shape, {axes_of(value->shape)}); }
  /// The part of `value` that has `length` rows from `start` along the axis.
  Mosaic trace_rows(Value value, int axis, const IndexExpr& start, const IndexExpr& length);

 private:
  /// Where its guard holds and that of no earlier case does, a node's element is that of the source, if there is one.
  struct Case {
    Value source;
    Access access;
  };
  const std::vector<Case>& cases_of(Value value);
  std::vector<Case> cases_of_select(const Node& select);
  static std::vector<Case> cases_of_sum(const Node& sum);
  void follow(Mosaic& box, int& budget);
  bool cut(Mosaic& box, const IndexExpr& condition, int& budget);

  llvm::SetVector<Value> carriers_;
  std::unordered_map<Value, std::vector<Case>> cases_;
  Constants constants_;
};

}  // namespace ingot
