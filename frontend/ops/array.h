// A value together with its builder, so that a decomposition reads like its formula.
#pragma once

#include "ir/builder.h"

namespace ingot::frontend {

class Array;
using Arrays = std::vector<Array>;

/// The methods are Builder's. Axes are not negative.
class Array {
 public:
  Array(Builder& builder, Value value) : builder_(&builder), value_(value) {}

  Builder& builder() const { return *builder_; }
  Value value() const { return value_; }
  DType dtype() const { return value_->dtype; }
  const Shape& shape() const { return value_->shape; }
  int rank() const { return value_->rank(); }
  /// Throws if there is no such axis. Negative axes count from the end.
  const IndexExpr& size(int axis) const;

  /// Another value of the same builder.
  Array with(Value other) const { return {*builder_, other}; }
  Arrays with(const Values& others) const;
  /// A scalar of this type.
  Array like(double number) const { return with(builder_->like(value_, number)); }
  Array iota(DType dtype, const Shape& shape, const IndexExpr& element) const;
  /// 0, 1, ... along one axis of this array, in a shape that broadcasts against it.
  Array positions(int axis, DType dtype = DType::I64) const;

  Array map(ScalarOp op) const { return with(builder_->map(op, {value_})); }
  Array cast(DType to) const { return to == dtype() ? *this : with(builder_->cast(value_, to)); }
  Array view(const Shape& shape, const Access& access, const std::optional<Tensor>& fill = {}) const;
  Array reshape(const Shape& to) const;
  Array transpose(const Ints& order) const { return with(builder_->transpose(value_, order)); }
  Array broadcast(const Shape& to) const;
  Array slice(int axis, const IndexExpr& start, const IndexExpr& length, int64_t step = 1) const;
  /// One position of an axis, without that axis.
  Array pick(int axis, const IndexExpr& position) const;
  Array unsqueeze(int axis) const;
  Array move_axis(int from, int to) const;
  Array flip(int axis) const { return slice(axis, size(axis) - 1, size(axis), -1); }
  /// This array's axes placed from `axis` on, in a shape that broadcasts against arrays of `rank` axes.
  Array along(int axis, int rank) const;
  Array reduce(ScalarOp op, const Ints& axes, bool keep_axes = true, Ties ties = Ties::Share) const;
  Array reduce(ScalarOp op, const Shape& shape, const Shape& extents, const Access& access,
               Ties ties = Ties::Share) const;
  Array sum(const Ints& axes, bool keep_axes = true) const { return reduce(ScalarOp::Add, axes, keep_axes); }
  Array mean(const Ints& axes, bool keep_axes = true) const;
  Array gather(const Arrays& indices, const Shape& shape, const Shape& extents, const Access& access) const;

 private:
  Builder* builder_;
  Value value_;
};

/// An array, or a number that takes the type of the array beside it.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor): formulas mix these freely.
  Operand(const Array& array) : array_(array) {}
  Operand(double number) : number_(number) {}
  // NOLINTEND(google-explicit-constructor)

  Array beside(const Operand& other) const;

 private:
  std::optional<Array> array_;
  double number_ = 0;
};

Array combine(ScalarOp op, const Operand& a, const Operand& b);
inline Array operator+(const Operand& a, const Operand& b) { return combine(ScalarOp::Add, a, b); }
inline Array operator-(const Operand& a, const Operand& b) { return combine(ScalarOp::Sub, a, b); }
inline Array operator*(const Operand& a, const Operand& b) { return combine(ScalarOp::Mul, a, b); }
inline Array operator/(const Operand& a, const Operand& b) { return combine(ScalarOp::Div, a, b); }
inline Array operator&(const Array& a, const Array& b) { return combine(ScalarOp::And, a, b); }
inline Array operator|(const Array& a, const Array& b) { return combine(ScalarOp::Or, a, b); }
inline Array operator-(const Array& x) { return x.map(ScalarOp::Neg); }
inline Array operator~(const Array& x) { return x.map(ScalarOp::Not); }
inline Array minimum(const Operand& a, const Operand& b) { return combine(ScalarOp::Min, a, b); }
inline Array maximum(const Operand& a, const Operand& b) { return combine(ScalarOp::Max, a, b); }
inline Array equal(const Operand& a, const Operand& b) { return combine(ScalarOp::Equal, a, b); }
inline Array less(const Operand& a, const Operand& b) { return combine(ScalarOp::Less, a, b); }
inline Array less_equal(const Operand& a, const Operand& b) { return combine(ScalarOp::LessEqual, a, b); }
/// As `maximum` and `minimum`, but x has no gradient where it equals the bound.
Array clip_below(const Array& x, const Operand& lo);
Array clip_above(const Array& x, const Operand& hi);
inline Array clip(const Array& x, const Operand& lo, const Operand& hi) { return clip_above(clip_below(x, lo), hi); }
Array where(const Array& condition, const Operand& if_true, const Operand& if_false);
/// A size as a scalar of x's type.
Array number_like(const Array& x, const IndexExpr& size);
Array concat(const Arrays& parts, int axis);
Array stack(const Arrays& parts, int axis);
Array contract(const Array& a, const Array& b, const Shape& shape, const Shape& extents, const Access& a_access,
               const Access& b_access);
Values values_of(const Arrays& arrays);

/// `first` to `end` - 1.
Ints axis_range(int64_t first, int64_t end);
/// The entries from `first` up to `end`, or to the last.
Shape part(const Shape& shape, int first, std::optional<int> end = {});
Shape replaced(Shape shape, int axis, const IndexExpr& entry);
/// Counts a negative axis from the end, and throws if it is out of range.
int resolve_axis(int64_t axis, int rank);
/// Also throws if one is repeated.
Ints resolve_axes(const Ints& axes, int rank);
void require_rank(const Array& x, int rank, const char* what);
/// Run-time sizes that may or may not agree are checked by the model.
void require_shape(const Array& x, const Shape& shape, const char* what);

}  // namespace ingot::frontend
