// Appends typed nodes to a graph. Every method checks its operands and throws an Error that says what is wrong.
#pragma once

#include "ir/graph.h"

namespace ingot {

class Builder {
 public:
  explicit Builder(Region& region) : region_(&region) {}
  /// For a region inside the one that `outer` is filling.
  Builder(Region& region, const Builder& outer) : region_(&region), outer_(outer.outer_), symbols_(outer.symbols_) {
    outer_.push_back(outer.region_);
  }

  /// Recorded on every node made from now on.
  std::vector<std::string> sources;

  // The primitives. Index expressions use axes_of(shape), reduction_axes_of(extents) and subscripts_of(extents).

  Value constant(Tensor tensor);
  /// Each element is `value` at its position.
  Value iota(DType dtype, const Shape& shape, const IndexExpr& value);
  /// Names the run-time value of a one-element integer tensor. Outside `range`, the model returns an error status.
  IndexExpr symbol(Value value, Interval range);
  /// Where the guard fails, the element is `fill`: zero by default.
  Value view(Value x, const Shape& shape, const Access& access, const std::optional<Tensor>& fill = {});
  /// One shift per axis, with the meaning of `numpy.roll`.
  Value roll(Value x, const Shape& shifts);
  Value concat(const Values& parts, int axis);
  /// Operands have one type, but for the condition of a select, and broadcast as in NumPy.
  Value map(ScalarOp op, Values operands);
  Value cast(Value x, DType dtype);
  Value bit_cast(Value x, DType dtype);
  /// Combines x[access] over the reduced axes, skipping where the guard fails.
  Value reduce(ScalarOp op, Value x, const Shape& shape, const Shape& extents, const Access& access);
  /// Sums a[a_access] * b[b_access] over the reduced axes. An operand is zero where its guard fails.
  Value contract(Value a, Value b, const Shape& shape, const Shape& extents, const Access& a_access,
                 const Access& b_access);
  /// x[access], where subscript k is the element of the integer tensor `indices[k]`, broadcast to `shape`. A subscript
  /// outside 0 to `extents[k]` - 1 makes the model return an error status.
  Value gather(Value x, const Values& indices, const Shape& shape, const Shape& extents, const Access& access);
  /// A copy of x, into which each element of `updates` is combined at `access`, in row-major order. The access uses the
  /// axes of `updates`, and subscripts as a gather does.
  Value scatter(ScalarOp op, Value x, Value updates, const Values& indices, const Shape& extents, const Access& access);
  /// Each element combined with all before it along the axis.
  Value cumulate(ScalarOp op, Value x, int axis);
  /// The i64 positions of the `count` largest (`Max`) or smallest (`Min`) elements along the last axis, in order. Equal
  /// elements keep their order, and NaN counts as the largest.
  Value sort(ScalarOp first, Value x, const IndexExpr& count);
  /// Both branches give the same types. The condition is one bool.
  Values branch(Value condition, const std::function<Values()>& if_true, const std::function<Values()>& if_false);
  /// The body gives the next carried values, then any more; the loop gives the last carried values, then the others
  /// stacked along a new first axis of `trips`. A conditional loop runs only while its first carried value, one bool,
  /// is true, and rows that it did not reach are zero.
  using LoopBody = std::function<Values(const IndexExpr& trip, const Values& carried)>;
  Values loop(const IndexExpr& trips, const Values& initial, const LoopBody& body, bool conditional = false);
  /// Appends any node, giving it results of these types.
  const Node& append(Node node, const std::vector<Type>& types);

  // NumPy's shorthands. Axes are not negative.

  Value scalar(DType dtype, double value) { return constant(Tensor::scalar(dtype, value)); }
  /// A scalar of x's type.
  Value like(Value x, double value) { return scalar(x->dtype, value); }
  /// The i64 tensor of rank 1 that holds these.
  Value index_tensor(const Shape& values);
  Value reshape(Value x, const Shape& shape);
  Value transpose(Value x, const Ints& order);
  Value broadcast(Value x, const Shape& shape);
  Value slice(Value x, int axis, const IndexExpr& start, const IndexExpr& length, int64_t step = 1);
  Value reduce(ScalarOp op, Value x, const Ints& axes, bool keep_axes);
  Value add(Value a, Value b) { return map(ScalarOp::Add, {a, b}); }
  Value sub(Value a, Value b) { return map(ScalarOp::Sub, {a, b}); }
  Value mul(Value a, Value b) { return map(ScalarOp::Mul, {a, b}); }
  Value div(Value a, Value b) { return map(ScalarOp::Div, {a, b}); }
  Value select(Value condition, Value a, Value b) { return map(ScalarOp::Select, {condition, a, b}); }

  /// Where nodes go now.
  Region& region() const { return *region_; }
  /// Whether nodes made now may use what `region` defines.
  bool sees(const Region& region) const;
  /// The counters of the loops whose bodies `loop` is filling now, outermost first.
  const Shape& trips() const { return trips_; }

 private:
  Value append_one(const Attributes& attributes, const Values& inputs, const Type& type);
  void fill_region(Region& region, const std::function<Values()>& body);
  std::string new_symbol() { return cat("$", symbols_++); }

  Region* region_;
  std::vector<const Region*> outer_;
  Shape trips_;
  int symbols_ = 0;
};

/// The shape that NumPy broadcasts these two to.
Shape broadcast_shapes(const Shape& a, const Shape& b);

}  // namespace ingot
