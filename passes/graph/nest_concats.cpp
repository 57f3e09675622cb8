// A dense block joins all its layers so far, anew for each layer. Once each concat is made of the one before and what
// is new, they can all lie in the last one's memory, and nothing is copied.
#include <algorithm>

#include "passes/graph/rewrite.h"

namespace ingot {

void nest_concats(Graph& graph) {
  struct Joined {
    Values parts;
    Value result;
  };
  // The last concat that starts with each value, along each axis.
  std::map<std::pair<Value, int>, Joined> last;
  rewrite(graph, [&](Builder& b, const Node& node) -> Values {
    if (node.op != Op::Concat || &b.region() != &graph.body) return {};
    Joined& known = last[{node.inputs[0], node.axis}];
    const Joined before = std::exchange(known, {node.inputs, node.result()});
    const auto [end, rest] = std::ranges::mismatch(before.parts, node.inputs);
    if (before.parts.size() < 2 || end != before.parts.end() || rest == node.inputs.end()) return {};
    Values parts = {before.result};
    parts.insert(parts.end(), rest, node.inputs.end());
    known.result = b.concat(parts, node.axis);
    return {known.result};
  });
}

}  // namespace ingot
