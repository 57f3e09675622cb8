#include "frontend/negative_sizes.h"

#include <utility>

#include "frontend/ops/size_checks.h"

namespace ingot::frontend {
namespace {

class Checker {
 public:
  explicit Checker(const Graph& graph) {
    for (const Size& size : graph.sizes) symbols_.insert(size.symbol);
    for_each_node(graph.body, [&](const Node& node) { symbols_.insert(node.symbol); });
  }

  /// `zeros` are the formulas that the regions around this one have checked.
  void check(Region& region, Names zeros) {
    for (std::unique_ptr<Node>& node : std::exchange(region.nodes, {})) {
      if (const IndexExpr* zero = checked_zero(*node)) zeros.insert(cat(*zero));
      for (const Value result : node->result_values()) {
        for (const IndexExpr& size : result->shape) {
          if (!at_most(0, size) && zeros.insert(cat(max(-size, 0))).second) append_check(region, *node, size);
        }
      }
      for (Region& inner : node->regions) check(inner, zeros);
      region.nodes.push_back(std::move(node));
    }
  }

 private:
  void append_check(Region& region, const Node& node, const IndexExpr& size) {
    Builder b(region);
    b.sources = node.sources;
    b.append({{.op = Op::Symbol, .symbol = new_symbol(), .range = {0, 0}}, {b.iota(DType::I64, {}, max(-size, 0))}},
             {});
  }

  std::string new_symbol() {
    while (symbols_.contains(cat("$", next_))) ++next_;
    return cat("$", next_++);
  }

  Names symbols_;
  int next_ = 0;
};

}  // namespace

void check_for_negative_sizes(Graph& graph) { Checker(graph).check(graph.body, {}); }

}  // namespace ingot::frontend
