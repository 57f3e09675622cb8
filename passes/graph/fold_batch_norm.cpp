// A batch norm reaches this pass as constant shifts and scales. After a contraction, they end up as its weights and
// one bias.
#include <algorithm>
#include <cmath>

#include "ir/evaluate.h"
#include "passes/graph/rewrite.h"
#include "passes/sources.h"

namespace ingot {
namespace {

using enum ScalarOp;

/// x `op` constant, where the constant does not widen x.
struct WithConstant {
  ScalarOp op;
  Value x, constant;
};

std::optional<WithConstant> with_constant(Value value) {
  const Node* node = made_by(value, Op::Map);
  if (!node || !is_float(value->dtype) || (node->scalar != Add && node->scalar != Sub && node->scalar != Mul))
    return {};
  WithConstant found{node->scalar, node->inputs[0], node->inputs[1]};
  if (found.op != Sub && constant_in(found.x)) std::swap(found.x, found.constant);
  if (!constant_in(found.constant) || found.x->shape != value->shape) return {};
  return found;
}

// Adding a huge number and taking it away again is a way to round, which folding would undo.
bool is_moderate(const Tensor& shift) {
  for (int64_t k = 0; k < shift.size(); ++k) {
    if (!(std::abs(shift.as_double(k)) <= 4096)) return false;
  }
  return true;
}

int64_t count_zeros(const Tensor& tensor) {
  return dispatch(tensor.dtype(), [&]<class T>(T zero) { return std::ranges::count(tensor.elements<T>(), zero); });
}

// Null if it overflows, as the unfolded form might not.
Value evaluated(Builder& b, Value value) {
  const std::optional<Tensor> tensor = Constants().affordable_value_of(value);
  return tensor && tensor->all_finite() ? b.constant(*tensor) : nullptr;
}

// The scale laid along the weights' axes, or null if it varies along an axis that the weights do not.
Value along_weights(Builder& b, Value scale, const Node& contract, size_t operand) {
  const Value weights = contract.inputs[operand];
  const Shape& read = contract.accesses[operand].index;
  const Shape wanted = broadcast_index(axes_of(contract.result()->shape), scale->shape);
  Shape shape(weights->rank(), 1), index(scale->rank());
  for (int k = 0; k < scale->rank(); ++k) {
    if (scale->shape[k] == 1) continue;
    const auto axis = std::ranges::find(read, wanted[k]) - read.begin();
    if (axis == weights->rank() || weights->shape[axis] != scale->shape[k]) return nullptr;
    shape[axis] = scale->shape[k];
    index[k] = axes_of(shape)[axis];
  }
  return b.view(scale, shape, {index});
}

class Folder {
 public:
  explicit Folder(const Graph& graph) : uses_(count_uses(graph)) {}

  Values operator()(Builder& b, const Node& node) {
    const std::optional<WithConstant> step = node.op == Op::Map ? with_constant(node.result()) : std::nullopt;
    if (!step) return {};
    const Value folded = step->op == Mul ? scale(b, step->x, step->constant) : merge_shifts(b, *step);
    if (!folded) return {};
    uses_[folded] = uses_[node.result()];
    return {folded};
  }

 private:
  bool is_private(Value value) { return uses_[value] <= 1; }

  // The contraction and constant that `value` is the sum or difference of.
  std::optional<WithConstant> biased(Value value) {
    const std::optional<WithConstant> bias = with_constant(value);
    if (!bias || bias->op == Mul || !is_private(value) || !made_by(bias->x, Op::Contract)) return {};
    return is_moderate(*constant_in(bias->constant)) ? bias : std::nullopt;
  }

  Value merge_shifts(Builder& b, const WithConstant& shift) {
    const std::optional<WithConstant> bias = biased(shift.x);
    if (!bias) return nullptr;
    const Value sum = evaluated(b, b.map(bias->op == shift.op ? Add : Sub, {bias->constant, shift.constant}));
    merge_sources(b.sources, shift.x->node->sources);
    return sum ? b.map(bias->op, {bias->x, sum}) : nullptr;
  }

  Value scale(Builder& b, Value x, Value factor) {
    const std::optional<WithConstant> bias = biased(x);
    if (!bias) return scale_weights(b, x, factor);
    const Value product = scale_weights(b, bias->x, factor);
    const Value shift = product ? evaluated(b, b.mul(bias->constant, factor)) : nullptr;
    merge_sources(b.sources, x->node->sources);
    return shift ? b.map(bias->op, {product, shift}) : nullptr;
  }

  Value scale_weights(Builder& b, Value x, Value factor) {
    const Node* contract = made_by(x, Op::Contract);
    if (!contract || !is_private(x)) return nullptr;
    const size_t operand = constant_in(contract->inputs[1]) ? 1 : 0;
    const Value weights = contract->inputs[operand];
    // Shared weights would have to be stored twice.
    if (!constant_in(weights) || (!is_private(weights) && weights->max_bytes() > 1 << 16)) return nullptr;
    const Value laid_out = along_weights(b, factor, *contract, operand);
    const Value product = laid_out ? evaluated(b, b.mul(weights, laid_out)) : nullptr;
    // A weight that underflows to zero would turn an infinite input into NaN.
    if (!product || count_zeros(*constant_in(product)) > count_zeros(*constant_in(weights))) return nullptr;
    Node scaled{*contract, contract->inputs, {}, {}, contract->sources};
    scaled.inputs[operand] = product;
    return b.append(std::move(scaled), {*x}).result();
  }

  std::unordered_map<Value, int> uses_;
};

}  // namespace

void fold_batch_norm(Graph& graph) { rewrite(graph, Folder(graph)); }

}  // namespace ingot
