#include "passes/graph/batch.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "passes/graph/portions.h"
#include "passes/graph/rewrite.h"
#include "passes/graph/symbols.h"
#include "passes/lineage.h"

namespace ingot {
namespace {

Box share_of(Value value, int axis, const IndexExpr& trip, const IndexExpr& trips) {
  Box box = whole_box(value->shape);
  const IndexExpr count = floor_div(value->shape[axis], trips);
  box[axis] = {trip * count, count};
  return box;
}

IndexExpr first_extent(const Graph& graph) {
  const auto& inputs = graph.body.arguments;
  return inputs.empty() || inputs[0]->rank() == 0 ? 1 : inputs[0]->shape[0];
}

}  // namespace

Batch::Batch(Graph& graph) : graph_(graph), items_(first_extent(graph)), symbol_(unused_symbol(graph, "$item")) {
  if (items_.range().hi < 2) return;
  for (const auto& input : graph.body.arguments) {
    if (input->rank() > 0 && input->shape[0] == items_) axes_[input.get()] = 0;
  }
  const auto& nodes = graph.body.nodes;
  while (end_ < nodes.size() && admit(*nodes[end_])) ++end_;
  for (const auto& [position, node] : llvm::enumerate(nodes)) {
    for (const Value value : values_read(*node)) last_uses_[value] = position;
  }
  for (const Value result : graph.body.results) last_uses_[result] = nodes.size();
}

size_t Batch::last_use(Value value) const {
  const auto found = last_uses_.find(value);
  return found == last_uses_.end() ? 0 : found->second;
}

// Whether an item's share of the result reads only that item's share of each operand.
bool Batch::keeps_items_apart(const Node& node, int axis) const {
  const IndexExpr item = counter(symbol_, items_);
  const Box box = share_of(node.result(), axis, item, items_);
  if (!can_cut(node, axis) || !box[axis].count.is_constant() || box[axis].count * items_ != node.result()->shape[axis])
    return false;
  return llvm::all_of(llvm::enumerate(node.inputs), [&](const auto& operand) {
    const auto along = axes_.find(operand.value());
    if (along == axes_.end()) return true;
    Access access = reading_for(node, operand.index(), box);
    const Run share = share_of(operand.value(), along->second, item, items_)[along->second];
    const IndexExpr place = access.index[along->second] = access.index[along->second] - share.start;
    return !access.uses(symbol_) && at_most(0, place) && at_most(place + 1, share.count);
  });
}

// False where the loop has to end. What depends on no item stays before it.
bool Batch::admit(const Node& node) {
  if (llvm::none_of(values_read(node), [&](Value value) { return has(value); })) return true;
  for (int axis = 0; is_cuttable(node) && axis < node.result()->rank(); ++axis) {
    if (keeps_items_apart(node, axis)) return axes_.emplace(node.result(), axis).second;
  }
  return false;
}

void Batch::make_loop(const IndexExpr& trips, size_t end) {
  std::vector<std::unique_ptr<Node>> all = std::exchange(graph_.body.nodes, {});
  Builder outer(graph_.body);
  Node loop{{.op = Op::Loop, .extents = {trips}, .symbol = symbol_}, {}, std::vector<Region>(1)};
  Builder inner(loop.regions[0], outer);
  Portions portions;
  Values leaving;
  std::vector<Type> stacks;
  for (std::unique_ptr<Node>& node : llvm::MutableArrayRef(all).take_front(end)) {
    if (!has(*node)) {
      graph_.body.nodes.push_back(std::move(node));
      continue;
    }
    const Value whole = node->result();
    inner.sources = node->sources;
    const Box box = share_of(whole, axes_.at(whole), counter(symbol_, trips), trips);
    const Value share = (portions[whole] = compute_portion(inner, *node, box, portions)).value;
    if (Lineage* lineage = Lineage::current()) lineage->split(whole, share, axes_.at(whole));
    if (last_use(whole) < end) continue;
    leaving.push_back(whole);
    loop.regions[0].results.push_back(share);
    stacks.push_back({share->dtype, joined({Shape{trips}, share->shape})});
  }
  std::unordered_map<Value, Value> replacements;
  const Values stacked = outer.append(std::move(loop), stacks).result_values();
  for (const auto& [whole, stack] : llvm::zip(leaving, stacked)) replacements[whole] = unstacked(outer, stack, whole);
  std::ranges::move(llvm::drop_begin(all, end), std::back_inserter(graph_.body.nodes));
  replace_uses(graph_.body, replacements);
  if (Lineage* lineage = Lineage::current()) {
    for (const Value whole : leaving) lineage->replaced(whole, replacements.at(whole));
    lineage->pruned(graph_);
  }
}

Value Batch::unstacked(Builder& b, Value stack, Value whole) const {
  const int axis = axes_.at(whole);
  Shape index = axes_of(whole->shape);
  const IndexExpr position = index[axis], count = stack->shape[axis + 1];
  index[axis] = mod(position, count);
  index.insert(index.begin(), floor_div(position, count));
  b.sources = whole->node->sources;
  return b.view(stack, whole->shape, {index});
}

}  // namespace ingot
