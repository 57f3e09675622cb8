#include <llvm/ADT/Hashing.h>

#include "passes/graph/rewrite.h"
#include "passes/sources.h"

namespace ingot {
namespace {

size_t hash(const Node& node) {
  const std::string accesses = join(node.accesses), indices = join(node.indices);
  return llvm::hash_combine(node.op, node.scalar, node.tensor.bytes(), accesses, indices,
                            llvm::hash_combine_range(node.inputs.begin(), node.inputs.end()));
}

bool same(const Node& a, const Node& b) {
  return a.inputs == b.inputs && Type(*a.result()) == *b.result() && static_cast<const Attributes&>(a) == b;
}

}  // namespace

void merge_common(Graph& graph) {
  std::unordered_map<size_t, std::vector<std::pair<Node*, const Region*>>> seen;
  rewrite(graph, [&](Builder& b, Node& node) -> Values {
    if (node.results.size() != 1 || !node.regions.empty()) return {};
    auto& alike = seen[hash(node)];
    // A region that has ended is not seen again.
    while (!alike.empty() && !b.sees(*alike.back().second)) alike.pop_back();
    for (const auto& [earlier, region] : alike) {
      if (!same(*earlier, node)) continue;
      if (node.op != Op::Const) merge_sources(earlier->sources, node.sources);
      return {earlier->result()};
    }
    alike.emplace_back(&node, &b.region());
    return {};
  });
}

}  // namespace ingot
