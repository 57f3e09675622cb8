// Rolls are left as they are, so that they still show in the dumps. Kernel fusion composes them with the rest.
#include <algorithm>

#include "ir/evaluate.h"
#include "passes/graph/rewrite.h"
#include "passes/graph/views.h"
#include "passes/passes.h"
#include "passes/sources.h"

namespace ingot {
namespace {

struct View : Reading {
  Tensor fill;
};

bool look_through_view(View& view, const Node& inner) {
  const bool guarded = !inner.accesses[0].guard.empty();
  if (guarded && !view.access.guard.empty() && view.fill != inner.tensor) return false;
  Access composed = compose(view.access, inner.accesses[0]);
  if (composed.complexity() > kMaxComplexity) return false;
  view = {{inner.inputs[0], std::move(composed)}, guarded ? inner.tensor : view.fill};
  return true;
}

bool look_through_concat(View& view, const Node& concat) {
  IndexExpr position = view.access.index[concat.axis];
  for (const Value part : concat.inputs) {
    if (at_most(0, position) && at_most(position + 1, part->shape[concat.axis])) {
      view.source = part;
      view.access.index[concat.axis] = position;
      return true;
    }
    position = position - part->shape[concat.axis];
  }
  return false;
}

bool look_through_scatter(View& view, const Node& scatter) {
  const std::optional<Access> block = block_of(scatter);
  if (!block) return false;
  const Access read = compose({view.access.index}, *block);
  if (read.guard.empty()) view.access.index = read.index;
  const bool misses =
      std::ranges::any_of(read.guard, [](const IndexExpr& condition) { return at_most(condition, -1); });
  if (read.guard.empty() || misses) view.source = scatter.inputs[misses ? 0 : 1];
  return read.guard.empty() || misses;
}

// An assignment to a slice comes as a scatter with every position spelled out.
Value drop_subscripts(Builder& b, const Node& scatter, Constants& constants, bool top_level) {
  const auto subscripts = subscript_formulas(scatter, scatter.inputs[1]->shape, [&](Value indices) {
    // Inside a region that never runs, computing them might fail.
    return top_level || constant_in(indices) ? constants.affordable_value_of(indices) : std::nullopt;
  });
  if (!subscripts || subscripts->empty()) return nullptr;
  return b.scatter(scatter.scalar, scatter.inputs[0], scatter.inputs[1], {}, {},
                   scatter.accesses[0].substitute(*subscripts));
}

Value simplify_view(Builder& b, const Node& node, View view) {
  bool changed = node.op != Op::View;
  while (const Node* inner = view.source->node) {
    const bool through = (inner->op == Op::View && look_through_view(view, *inner)) ||
                         (inner->op == Op::Concat && look_through_concat(view, *inner)) ||
                         look_through_scatter(view, *inner);
    if (!through) break;
    if (inner->op == Op::View) merge_sources(b.sources, inner->sources);
    changed = true;
  }
  const Shape& shape = node.result()->shape;
  if (view.source->shape == shape && view.access == Access{axes_of(shape)}) return view.source;
  return changed ? b.view(view.source, shape, view.access, view.fill) : nullptr;
}

Value drop_empty_parts(Builder& b, const Node& concat) {
  Values parts = concat.inputs;
  std::erase_if(parts, [&](Value part) { return part->shape[concat.axis] == 0; });
  if (parts.size() == 1) return parts[0];
  return parts.empty() || parts == concat.inputs ? nullptr : b.concat(parts, concat.axis);
}

Value simplify(Builder& b, const Node& node) {
  if (node.op == Op::Roll) return nullptr;
  if (const std::optional<Reading> reading = reading_of(node)) {
    return simplify_view(b, node, {*reading, node.op == Op::View ? node.tensor : Tensor(node.result()->dtype, {})});
  }
  return node.op == Op::Concat ? drop_empty_parts(b, node) : nullptr;
}

}  // namespace

void simplify_views(Graph& graph) {
  Constants constants;
  rewrite(graph, [&](Builder& b, const Node& node) -> Values {
    const Value simpler =
        node.op == Op::Scatter ? drop_subscripts(b, node, constants, &b.region() == &graph.body) : simplify(b, node);
    return simpler ? Values{simpler} : Values{};
  });
}

}  // namespace ingot
