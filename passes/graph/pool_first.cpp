// Summing a window and a pointwise product can be done in either order. With the sum first, the product has fewer
// pixels to do.
#include <llvm/ADT/STLExtras.h>

#include "passes/graph/rewrite.h"

namespace ingot {
namespace {

constexpr int64_t kLeastShrink = 2;

// The axis of the signal that a product's axis goes straight through to, or -1.
int passed_axis(const Node& product, int side, int axis) {
  const IndexExpr position = axes_of(product.result()->shape)[axis];
  if (!position.is_variable() || product.accesses[1 - side].uses(position.name())) return -1;
  const Shape& index = product.accesses[side].index;
  const auto along = llvm::find(index, position) - index.begin();
  const bool once = llvm::count_if(index, [&](const IndexExpr& other) { return other.uses(position.name()); }) == 1;
  return once && along < std::ssize(index) ? static_cast<int>(along) : -1;
}

Value pool_signal(Builder& b, const Node& pool, const Node& product, int side) {
  const Shape &shape = pool.result()->shape, &window = pool.accesses[0].index, own = axes_of(shape);
  const Value signal = product.inputs[side];
  Shape pooled = signal->shape;
  std::map<int, int> passed;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (window[axis] == own[axis] && shape[axis] == product.result()->shape[axis]) continue;
    const int along = passed[axis] = passed_axis(product, side, axis);
    if (along < 0) return nullptr;
    pooled[along] = shape[axis];
  }

  Bindings renamed;
  for (const auto& [axis, along] : passed) renamed[cat('i', axis)] = axes_of(pooled)[along];
  Access first{axes_of(pooled), pool.accesses[0].substitute(renamed).guard};
  for (const auto& [axis, along] : passed) first.index[along] = window[axis].substitute(renamed);
  // The window must not move with an axis that is not pooled.
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const std::string name = cat('i', axis);
    const auto moves = [&](const auto& entry) { return window[entry.first].uses(name); };
    if (!passed.contains(axis) && (pool.accesses[0].guard_uses(name) || llvm::any_of(passed, moves))) return nullptr;
  }
  Node after{product, product.inputs, {}, {}, product.sources};
  after.inputs[side] = b.reduce(ScalarOp::Add, signal, pooled, pool.extents, first);
  for (Access& access : after.accesses) access = access.substitute(bind('i', own));
  return b.append(std::move(after), {*pool.result()}).result();
}

}  // namespace

void pool_first(Graph& graph) {
  auto uses = count_uses(graph);
  rewrite(graph, [&](Builder& b, const Node& pool) -> Values {
    const Node* product = pool.op == Op::Reduce ? made_by(pool.inputs[0], Op::Contract) : nullptr;
    if (!product || pool.scalar != ScalarOp::Add || pool.result()->dtype != DType::F32 || uses[pool.inputs[0]] != 1 ||
        pool.result()->rank() != product->result()->rank() ||
        kLeastShrink * pool.result()->max_bytes() > product->result()->max_bytes())
      return {};
    const int side = constant_in(product->inputs[1]) ? 0 : 1;
    const Tensor* weights = constant_in(product->inputs[1 - side]);
    // A window that lies wholly in the padding sums to 0, which an infinite weight would make NaN.
    if (!weights || !product->accesses[side].guard.empty() || !weights->all_finite()) return {};
    const Value swapped = pool_signal(b, pool, *product, side);
    return swapped ? Values{swapped} : Values{};
  });
}

}  // namespace ingot
