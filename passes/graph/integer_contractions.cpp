// A contraction of two dequantized operands becomes one of integers, scaled afterwards.
#include <algorithm>
#include <cmath>

#include "ir/evaluate.h"
#include "passes/graph/rewrite.h"

namespace ingot {
namespace {

using enum ScalarOp;

/// An operand that is `steps * scale`, each read through its access.
struct Dequantized {
  Value steps, scale;
  Access steps_access, scale_access;
  double largest;  ///< No step is further from zero.
};

/// The values that an integer of at most 16 bits can have, whether or not it has been widened.
std::optional<Interval> stored_range(Value x) {
  if (x->dtype == DType::I32 && made_by(x, Cast)) x = x->node->inputs[0];
  if (!is_integer(x->dtype) || bit_width(x->dtype) > 16) return std::nullopt;
  return Interval{Tensor::scalar(x->dtype, -HUGE_VAL).as_int(), Tensor::scalar(x->dtype, HUGE_VAL).as_int()};
}

std::optional<int64_t> largest_step(Value steps) {
  const Node* shifted = steps->dtype == DType::I32 ? made_by(steps, Sub) : nullptr;
  const std::optional<Interval> values = stored_range(shifted ? shifted->inputs[0] : steps);
  const std::optional<Interval> zero = shifted ? stored_range(shifted->inputs[1]) : Interval{0, 0};
  if (!values || !zero) return std::nullopt;
  return std::max(values->hi - zero->lo, zero->hi - values->lo);
}

std::optional<Dequantized> dequantized(Value x, Access access) {
  for (; made_by(x, Op::View); x = x->node->inputs[0]) {
    access = compose(access, x->node->accesses[0]);
    if (x->node->tensor.as_double() != 0 || access.complexity() > kMaxComplexity) return std::nullopt;
  }
  const Node* product = made_by(x, Mul);
  const Node* cast = product ? made_by(product->inputs[0], Cast) : nullptr;
  const std::optional<int64_t> largest = cast ? largest_step(cast->inputs[0]) : std::nullopt;
  if (!largest || cast->result()->shape != x->shape) return std::nullopt;
  const Value scale = product->inputs[1];
  Access scale_access = {broadcast_index(access.index, scale->shape)};
  for (int axis = 0; axis < scale->rank(); ++axis)
    scale_access.keep_within(scale_access.index[axis], scale->shape[axis]);
  Names names;
  scale_access.collect_variables(names);
  if (std::ranges::any_of(names, [](const std::string& name) { return name.starts_with('r'); })) return std::nullopt;
  return Dequantized{cast->inputs[0], scale, access, scale_access, static_cast<double>(*largest)};
}

/// The scale, in the smallest shape that broadcasts against the result.
Value scale_for(Builder& b, const Dequantized& operand, Shape shape) {
  if (operand.scale->rank() == 0) return operand.scale;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!operand.scale_access.uses(cat('i', axis))) shape[axis] = 1;
  }
  return b.view(operand.scale, shape, operand.scale_access);
}

Values in_integers(Builder& b, const Node& node) {
  if (node.op != Op::Contract || !is_float(node.result()->dtype)) return {};
  const std::optional<Dequantized> x = dequantized(node.inputs[0], node.accesses[0]);
  const std::optional<Dequantized> y = dequantized(node.inputs[1], node.accesses[1]);
  if (!x || !y || x->largest * y->largest * static_cast<double>(max_elements(node.extents)) > INT32_MAX) return {};
  const Shape& shape = node.result()->shape;
  const Value left = b.cast(x->steps, DType::I32), right = b.cast(y->steps, DType::I32);
  const Value sums = b.contract(left, right, shape, node.extents, x->steps_access, y->steps_access);
  const Value left_scale = scale_for(b, *x, shape), scale = b.mul(left_scale, scale_for(b, *y, shape));
  return {b.mul(b.cast(sums, node.result()->dtype), scale)};
}

/// The codes of `steps`, and their zero point, if that is one number which is known only at run time.
std::optional<std::pair<Value, Value>> dynamic_codes(Value steps) {
  const Node* shifted = steps->dtype == DType::I32 ? made_by(steps, Sub) : nullptr;
  if (!shifted || !made_by(shifted->inputs[0], Cast) || !made_by(shifted->inputs[1], Cast)) return {};
  const Value codes = shifted->inputs[0]->node->inputs[0], zero = shifted->inputs[1]->node->inputs[0];
  const bool fits = stored_range(codes) && codes->shape == steps->shape && zero->dtype == codes->dtype &&
                    max_elements(zero->shape) == 1 && !Constants().is_constant(zero);
  return fits ? std::optional(std::pair(codes, zero)) : std::nullopt;
}

// A load can give only a constant where its guard fails. So padding with such a zero point is stored with the codes,
// which would otherwise be stored as 32-bit steps.
Values with_stored_padding(Builder& b, const Node& node) {
  const auto found = node.op == Op::Contract ? dynamic_codes(node.inputs[0]) : std::nullopt;
  if (!found || node.accesses[0].guard.empty()) return {};
  Value codes = found->first;
  Access access = node.accesses[0];
  Access padding;
  for (int axis = 0; axis < codes->rank(); ++axis) padding.keep_within(access.index[axis], codes->shape[axis]);
  if (!is_static(codes->shape) || !std::ranges::is_permutation(padding.guard, access.guard)) return {};
  access.guard.clear();
  for (int axis = 0; axis < codes->rank(); ++axis) {
    const Interval read = access.index[axis].range();
    const int64_t before = std::max<int64_t>(-read.lo, 0), after = read.hi + 1 - codes->shape[axis].constant();
    const auto zeros = [&](int64_t count) {
      Shape shape = codes->shape;
      shape[axis] = count;
      return count > 0 ? Values{b.broadcast(b.reshape(found->second, {}), shape)} : Values{};
    };
    const Values leading = zeros(before), trailing = zeros(after);
    if (before > 0 || after > 0) codes = b.concat(joined<Value>({leading, {codes}, trailing}), axis);
    access.index[axis] = access.index[axis] + before;
  }
  const Value steps = b.sub(b.cast(codes, DType::I32), node.inputs[0]->node->inputs[1]);
  return {b.contract(steps, node.inputs[1], node.result()->shape, node.extents, access, node.accesses[1])};
}

}  // namespace

void integer_contractions(Graph& graph) {
  rewrite(graph, in_integers);
  rewrite(graph, with_stored_padding);
}

}  // namespace ingot
