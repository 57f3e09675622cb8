// Who reads each value of a region, so that a question about one value need not go through all nodes.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include "ir/graph.h"

namespace ingot {

/// It knows the region as it was when this was made.
class Readers {
 public:
  explicit Readers(const Region& region);

  /// The region's own nodes, though what reads the value may lie inside them.
  llvm::ArrayRef<const Node*> of(Value value) const;
  /// How many of the region's results it is.
  int results_of(Value value) const { return results_.lookup(value); }
  /// The position after the node that makes it, or 0 if none does.
  size_t made_at(Value value) const { return made_at_.lookup(value->node); }
  size_t defined_at(const std::string& symbol) const { return defined_at_.lookup(symbol); }

 private:
  llvm::DenseMap<Value, llvm::SmallVector<const Node*, 2>> readers_;
  llvm::DenseMap<Value, int> results_;
  llvm::DenseMap<const Node*, size_t> made_at_;
  llvm::StringMap<size_t> defined_at_;
};

}  // namespace ingot
