// The maximum or sum of a window can be taken one axis at a time. Where windows overlap, that is less work.
#include <algorithm>

#include "passes/graph/rewrite.h"

namespace ingot {
namespace {

// A pass of its own over memory costs about as much as this many taps.
constexpr int64_t kTapsPerPass = 4;

bool uses_only(const IndexExpr& expr, const Names& allowed) {
  Names names;
  expr.collect_variables(names);
  return std::ranges::includes(allowed, names);
}

// Reduces along one window axis first, if that axis of the operand is tied to one axis of the result and no other.
Value separate(Builder& b, Value x, const Node& node, size_t tap) {
  const Shape& shape = node.result()->shape;
  const Access& whole = node.accesses[0];
  const std::string tap_name = cat('r', tap);
  const auto axis =
      std::ranges::find_if(whole.index, [&](auto& index) { return index.uses(tap_name); }) - whole.index.begin();
  if (axis == x->rank() || std::ssize(shape) != x->rank()) return nullptr;
  const Names own = {cat('i', axis), tap_name};
  Shape between = x->shape, extents = node.extents;
  between[axis] = shape[axis];
  extents[tap] = 1;
  const Bindings renamed{{tap_name, reduction_axes_of({node.extents[tap]})[0]}};
  Access first{axes_of(between)}, second{whole.index};
  first.index[axis] = whole.index[axis].substitute(renamed);
  second.index[axis] = axes_of(shape)[axis];
  for (const IndexExpr& condition : whole.guard) {
    uses_only(condition, own) ? first.keep_if(condition.substitute(renamed)) : second.keep_if(condition);
  }
  const int64_t taps = node.extents[tap].constant();
  const int64_t separated = max_elements(between) * (taps + kTapsPerPass) + max_elements(shape) * max_elements(extents);
  if (!uses_only(whole.index[axis], own) || second.uses(tap_name) ||
      separated >= max_elements(shape) * max_elements(node.extents))
    return nullptr;
  return b.reduce(node.scalar, b.reduce(node.scalar, x, between, {node.extents[tap]}, first), shape, extents, second);
}

}  // namespace

void separate_pools(Graph& graph) {
  rewrite(graph, [](Builder& b, const Node& node) -> Values {
    if (node.op != Op::Reduce || node.extents.size() < 2 || !symbols_used(node).empty()) return {};
    // Integer models are the ones that are short of memory.
    const Value separated = is_float(node.result()->dtype) ? separate(b, node.inputs[0], node, 0) : nullptr;
    return separated ? Values{separated} : Values{};
  });
}

}  // namespace ingot
