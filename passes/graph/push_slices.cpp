// Works back from the outputs to find the box of each value that is ever read, and computes no more than that. A
// classifier that keeps one token so runs its last layer on that token alone.
#include <llvm/ADT/STLExtras.h>

#include <numeric>

#include "passes/graph/portions.h"
#include "passes/graph/rewrite.h"
#include "passes/passes.h"

namespace ingot {
namespace {

// A smaller saving would not make up for the odd size.
constexpr double kMostKept = 0.875;

/// Positions from `lo` to `hi`, a multiple of `step` apart. The step of a single position is 0.
struct Demand {
  int64_t lo, hi, step;

  void add(const Demand& other) {
    *this = {std::min(lo, other.lo), std::max(hi, other.hi), std::gcd(std::gcd(step, other.step), lo - other.lo)};
  }
};

Demand demand_of(const IndexExpr& position, const IndexExpr& size) {
  const Interval range = position.range();
  int64_t step = 0;
  for (const IndexExpr::Summand& summand : position.summands()) step = std::gcd(step, summand.factor);
  if (range.hi < 0 || range.lo >= size.range().hi) return {0, 0, 0};
  // What lies outside is padding.
  const int64_t lo = range.lo >= 0 ? range.lo : mod(position.offset(), step).constant();
  return {lo, std::max(lo, std::min(range.hi, size.range().hi - 1)), step};
}

std::optional<Run> run_for(const Demand& demand, const IndexExpr& size) {
  const int64_t step = std::max<int64_t>(demand.step, 1), count = (demand.hi - demand.lo) / step + 1;
  const bool saves = static_cast<double>(count) <= kMostKept * static_cast<double>(size.range().hi);
  return saves && demand.hi < size.range().lo ? std::optional(Run{demand.lo, count, step}) : std::nullopt;
}

class Demands {
 public:
  explicit Demands(const Graph& graph) {
    for (const Value result : graph.body.results) need_all(result);
    for (const auto& node : llvm::reverse(graph.body.nodes)) visit(*node);
  }

  const Box* box_of(const Node& node) const {
    const auto found = boxes_.find(&node);
    return found == boxes_.end() ? nullptr : &found->second;
  }

 private:
  void need(Value value, const Shape& index) {
    std::vector<Demand>& known = demands_[value];
    const bool first = known.empty();
    for (size_t k = 0; k < index.size(); ++k) {
      const Demand demand = demand_of(index[k], value->shape[k]);
      first ? known.push_back(demand) : known[k].add(demand);
    }
  }

  void need_all(Value value) { need(value, axes_of(value->shape)); }

  // A gather checks every subscript, read or not.
  static bool has_portions(const Node& node) { return is_cuttable(node) && node.op != Op::Gather; }

  void visit(const Node& node) {
    if (!has_portions(node)) {
      for (const Value value : values_read(node)) need_all(value);
      return;
    }
    Box& box = boxes_[&node] = whole_box(node.result()->shape);
    for (const auto& [axis, demand] : llvm::enumerate(demands_[node.result()])) {
      if (can_cut(node, static_cast<int>(axis))) box[axis] = run_for(demand, box[axis].count).value_or(box[axis]);
    }
    for (size_t k = 0; k < node.inputs.size(); ++k) need(node.inputs[k], reading_for(node, k, box).index);
  }

  std::unordered_map<Value, std::vector<Demand>> demands_;
  std::unordered_map<const Node*, Box> boxes_;
};

}  // namespace

void push_slices(Graph& graph) {
  const Demands demands(graph);
  Portions portions;
  rewrite(graph, [&](Builder& b, const Node& node) -> Values {
    const Box* box = demands.box_of(node);
    if (!box) return {};
    if (*box != whole_box(node.result()->shape)) {
      portions[node.result()] = compute_portion(b, node, *box, portions);
      return {};
    }
    if (llvm::none_of(node.inputs, [&](Value input) { return portions.contains(input); })) return {};
    return {compute_portion(b, node, *box, portions).value};
  });
}

}  // namespace ingot
