#include "frontend/ops/size_checks.h"

#include <llvm/ADT/STLExtras.h>

namespace ingot::frontend {
namespace {

bool may_be_zero(const IndexExpr& value) { return value.range().lo <= 0 && value.range().hi >= 0; }

bool check_zero(Builder& builder, const IndexExpr& value) {
  if (value.is_constant() || !may_be_zero(value)) return value == 0;
  const auto checks_it = [&](const std::unique_ptr<Node>& node) {
    const IndexExpr* zero = checked_zero(*node);
    return zero != nullptr && (*zero == value || *zero == -value);
  };
  if (llvm::none_of(builder.region().nodes, checks_it)) builder.symbol(builder.iota(DType::I64, {}, value), {0, 0});
  return true;
}

}  // namespace

const IndexExpr* checked_zero(const Node& node) {
  const Node* source = node.op == Op::Symbol ? made_by(node.inputs[0], Op::Iota) : nullptr;
  return source != nullptr && node.range == Interval{0, 0} ? source->indices.data() : nullptr;
}

bool check_equal(Builder& builder, const IndexExpr& a, const IndexExpr& b) { return check_zero(builder, a - b); }

bool check_at_most(Builder& builder, const IndexExpr& a, const IndexExpr& b) {
  return at_most(a, b) || check_zero(builder, max(a - b, 0));
}

void check_none(const Array& faults) {
  const Array flat = faults.reshape({element_count(faults.shape())});
  faults.builder().symbol(flat.cast(DType::I64).sum({0}, /*keep_axes=*/false).value(), {0, 0});
}

void check_lengths(const Array& lengths, const IndexExpr& most) {
  check_none(less(lengths, 0) | less(number_like(lengths, most), lengths));
}

IndexExpr common_size(Builder& builder, const IndexExpr& a, const IndexExpr& b) {
  const auto cost = [](const IndexExpr& size) { return size.complexity() + std::ssize(size.summands()); };
  return check_equal(builder, a, b) && cost(b) < cost(a) ? b : a;
}

void reconcile(Builder& builder, Shape& a, Shape& b) {
  for (auto [left, right] : llvm::zip(llvm::reverse(a), llvm::reverse(b))) {
    if (left == right || left == 1 || right == 1) continue;
    IndexExpr& smaller = left.range().hi < right.range().hi ? left : right;
    if (smaller.range().hi > 1 && may_be_zero(left - right)) {
      left = right = common_size(builder, left, right);
    } else if (check_equal(builder, smaller, 1)) {
      smaller = 1;
    }
  }
}

Array respelled(const Array& x, const Shape& shape) { return shape == x.shape() ? x : x.view(shape, {axes_of(shape)}); }

Array fitted(const Array& x, const Shape& shape, const char* what) {
  require_shape(x, shape, what);
  return respelled(x, shape);
}

IndexExpr checked_div(Builder& builder, const IndexExpr& size, int64_t divisor, const char* what) {
  require(divisor > 0 && check_zero(builder, mod(size, divisor)), what, ", ", size, ", is not a multiple of ", divisor);
  return floor_div(size, divisor);
}

}  // namespace ingot::frontend
