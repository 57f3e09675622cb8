#include "passes/index_bounds.h"

#include <algorithm>

namespace ingot {

bool all_within(Value indices, int64_t extent, bool low, bool high) {
  if (const Tensor* data = constant_in(indices)) {
    return std::ranges::all_of(data->as_ints(),
                               [&](int64_t index) { return (!low || index >= 0) && (!high || index < extent); });
  }
  const Node* node = indices->node;
  if (!node) return false;
  const auto operand = [&](size_t k, bool lower, bool upper) {
    return all_within(node->inputs[k], extent, lower, upper);
  };
  if (node->op == Op::Gather || (node->op == Op::View && node->accesses[0].guard.empty())) return operand(0, low, high);
  if (node->op == Op::Sort) return node->inputs[0]->shape.back().range().hi <= extent;
  const bool clamps = made_by(indices, ScalarOp::Min) || made_by(indices, ScalarOp::Max);
  if (!clamps || !constant_in(node->inputs[1]) || !operand(1, low, high)) return false;
  low = low && node->scalar == ScalarOp::Min;
  high = high && node->scalar == ScalarOp::Max;
  return (!low && !high) || operand(0, low, high);
}

}  // namespace ingot
