#include "passes/graph/readers.h"

#include "ir/uses.h"

namespace ingot {

Readers::Readers(const Region& region) {
  size_t position = 0;
  for (const auto& node : region.nodes) {
    made_at_[node.get()] = ++position;
    if (!node->symbol.empty()) defined_at_[node->symbol] = position;
    for (const Value value : values_read(*node)) readers_[value].push_back(node.get());
  }
  for (const Value result : region.results) ++results_[result];
}

llvm::ArrayRef<const Node*> Readers::of(Value value) const {
  const auto found = readers_.find(value);
  if (found == readers_.end()) return {};
  return found->second;
}

}  // namespace ingot
