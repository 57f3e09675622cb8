// A vector that is 1 where an integer equals its own position, and 0 elsewhere, picks one row of a matrix that it
// multiplies. An integer that is no position picks zeros.
#include <algorithm>

#include "ir/evaluate.h"
#include "passes/graph/rewrite.h"

namespace ingot {
namespace {

using enum ScalarOp;

/// A value, and the element of it that one term of a contraction reads.
struct Read {
  Value value;
  Access access;

  Read past_views() const {
    const Node* view = made_by(value, Op::View);
    return view ? Read{view->inputs[0], compose(access, view->accesses[0])}.past_views() : *this;
  }
  Read operand(size_t position) const {
    const Value input = value->node->inputs[position];
    return Read{input, {broadcast_index(access.index, input->shape), access.guard}}.past_views();
  }
};

bool is_number(Value value, double number) {
  const Tensor* tensor = constant_in(value);
  return tensor && tensor->is_uniform() && tensor->as_double() == number;
}

bool is_bool_as_number(Value value) {
  if (const Node* choice = made_by(value, Select))
    return is_number(choice->inputs[1], 1) && is_number(choice->inputs[2], 0);
  return made_by(value, Cast) && value->node->inputs[0]->dtype == DType::Bool;
}

// Whether the element is the position along the reduced axis, r0.
bool counts(const Read& read, int64_t depth) {
  const auto follows_only_depth = [](const IndexExpr& position) {
    return !position.has_symbol() && std::ranges::includes(Names{"r0"}, position.axes());
  };
  if (!read.access.guard.empty() || !std::ranges::all_of(read.access.index, follows_only_depth)) return false;
  const std::optional<Tensor> all =
      max_elements(read.value->shape) == depth ? Constants().affordable_value_of(read.value) : std::nullopt;
  if (!all) return false;
  const Tensor seen =
      evaluate_view(*all, {depth}, read.access.substitute(bind('r', axes_of({depth}))), all->element(0));
  for (int64_t k = 0; k < depth; ++k) {
    if (seen.as_int(k) != k) return false;
  }
  return true;
}

// The integers whose one-hot form is read.
std::optional<Read> hot_positions(const Read& factor, int64_t depth) {
  if (!is_bool_as_number(factor.value)) return {};
  const Read test = factor.operand(0);
  if (!made_by(test.value, Equal) || !is_integer(test.operand(0).value->dtype)) return {};
  for (const size_t side : {0, 1}) {
    Read positions = test.operand(side);
    if (!positions.access.uses("r0") && positions.access.guard.empty() && counts(test.operand(1 - side), depth))
      return positions;
  }
  return {};
}

Value look_up(Builder& b, const Node& node, const Read& positions, const Read& table) {
  const Shape& shape = node.result()->shape;
  Shape own = shape;
  for (size_t k = 0; k < own.size(); ++k) {
    if (!positions.access.uses(cat('i', k))) own[k] = 1;
  }
  const Value wanted = b.cast(b.view(positions.value, own, positions.access), DType::I64);
  const auto last = static_cast<double>(node.extents[0].constant() - 1);
  const Value row = b.map(Min, {b.map(Max, {wanted, b.like(wanted, 0)}), b.like(wanted, last)});
  const Value found = b.gather(table.value, {row}, shape, node.extents,
                               table.access.substitute(bind('r', subscripts_of(node.extents))));
  return b.select(b.map(Equal, {row, wanted}), found, b.like(found, 0));
}

}  // namespace

void look_up_one_hots(Graph& graph) {
  rewrite(graph, [](Builder& b, const Node& node) -> Values {
    if (node.op != Op::Contract || node.extents.size() != 1 || !node.extents[0].is_constant() ||
        node.extents[0].constant() < 2)
      return {};
    for (const size_t side : {0, 1}) {
      const Read factor{node.inputs[side], node.accesses[side]}, table{node.inputs[1 - side], node.accesses[1 - side]};
      // An infinity in any row would make the sum NaN.
      if (!constant_in(table.value) || !table.access.guard.empty()) continue;
      const std::optional<Read> positions = hot_positions(factor.past_views(), node.extents[0].constant());
      if (positions && constant_in(table.value)->all_finite()) return {look_up(b, node, *positions, table)};
    }
    return {};
  });
}

}  // namespace ingot
