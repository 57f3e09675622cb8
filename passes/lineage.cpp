#include "passes/lineage.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <unordered_set>

#include "passes/scatters.h"

namespace ingot {
namespace {

// Graph passes take no options, and so could not be given it.
thread_local Lineage* listening = nullptr;

/// Finds every place where lowering has put each value.
class Surveyor {
 public:
  Surveyor(const Graph& graph, const std::unordered_map<Value, int>& buffers) : buffers_(buffers) {
    for (const State& state : graph.states) {
      if (state.form == State::Form::Ring || state.form == State::Form::Cache)
        histories_.insert(graph.output(state.output));
    }
    survey(graph.body, {});
  }

  std::vector<Descendant> descendants(const std::unordered_map<Value, Values>& origins,
                                      const std::unordered_map<Value, int>& split_axes) {
    std::vector<Descendant> all;
    for (const Value value : order_) {
      if (!origins.contains(value)) continue;
      Descendant& each = all.emplace_back(found_.at(value));
      each.origins = origins.at(value);
      if (split_axes.contains(value)) each.split_axis = split_axes.at(value);
      if (buffers_.contains(value) && last_.at(buffers_.at(value)) == value)
        each.places.insert(each.places.begin(), {buffers_.at(value), {axes_of(value->shape)}});
    }
    return all;
  }

 private:
  void survey(const Region& region, const Descendant& around) {
    for (const auto& node : region.nodes) {
      Descendant inner = around;
      ++inner.depth;
      if (node->op == Op::Loop) inner.loops.push_back({node->symbol, node->extents[0]});
      for (const Region& each : node->regions) survey(each, inner);
      for (const Value result : node->result_values()) {
        order_.push_back(result);
        (found_[result] = around).type = *result;
        // Values that are updated in place share a buffer, which ends up with the last.
        if (buffers_.contains(result)) last_[buffers_.at(result)] = result;
      }
      if (node->op == Op::Concat && buffers_.contains(node->result())) add_parts(*node, around.depth);
      if (around.depth == 0) add_rows(*node);
    }
  }

  void add(Value value, int depth, const Place& place) {
    if (found_.contains(value) && found_[value].depth == depth) found_[value].places.push_back(place);
  }

  // Fusion has a part's producer store straight into the whole.
  void add_parts(const Node& concat, int depth) {
    IndexExpr offset;
    for (const Value part : concat.inputs) {
      Shape index = axes_of(part->shape);
      index[concat.axis] = index[concat.axis] + offset;
      add(part, depth, {buffers_.at(concat.result()), {index}});
      offset = offset + part->shape[concat.axis];
    }
  }

  // The new rows of a ring or cache, and the views of it that took the place of the model's tensors.
  void add_rows(const Node& node) {
    const bool appends = node.op == Op::Scatter && writes_a_block(node) && node.extents.empty();
    const Value history = appends ? node.result() : node.op == Op::View ? node.inputs[0] : nullptr;
    if (!histories_.contains(history) || !buffers_.contains(history)) return;
    add(appends ? node.inputs[1] : node.result(), 0, {buffers_.at(history), node.accesses[0], node.tensor, true});
  }

  const std::unordered_map<Value, int>& buffers_;
  std::unordered_set<Value> histories_;
  Values order_;
  std::unordered_map<Value, Descendant> found_;
  std::map<int, Value> last_;
};

}  // namespace

Lineage::Lineage(std::unordered_map<Value, Values> origins) : origins_(std::move(origins)) { listening = this; }

Lineage::~Lineage() { listening = nullptr; }

Lineage* Lineage::current() { return listening; }

void Lineage::replaced(Value old, Value now) {
  if (auto entry = origins_.extract(old)) llvm::append_range(origins_[now], entry.mapped());
  if (auto entry = split_axes_.extract(old)) split_axes_[now] = entry.mapped();
}

void Lineage::split(Value whole, Value share, int axis) {
  if (!origins_.contains(whole)) return;
  llvm::append_range(origins_[share], origins_.at(whole));
  split_axes_[share] = axis;
}

void Lineage::pruned(const Graph& graph) {
  std::unordered_map<Value, Values> kept;
  for_each_node(graph.body, [&](const Node& node) {
    for (const Value result : node.result_values()) kept.insert(origins_.extract(result));
  });
  origins_ = std::move(kept);
  std::erase_if(split_axes_, [&](const auto& entry) { return !origins_.contains(entry.first); });
}

void Lineage::lowered(const Graph& graph, const std::unordered_map<Value, int>& buffers) {
  descendants_ = Surveyor(graph, buffers).descendants(origins_, split_axes_);
}

void Lineage::placed(int buffer, const Place& place) { placed_.insert_or_assign(buffer, place); }

std::optional<Place> Lineage::outer_place(const Place& place) const {
  const auto outer = placed_.find(place.buffer);
  if (outer == placed_.end()) return std::nullopt;
  return Place{outer->second.buffer, compose(place.access, outer->second.access), place.fill, place.at_call_end};
}

}  // namespace ingot
