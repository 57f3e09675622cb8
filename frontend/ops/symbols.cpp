#include "frontend/ops/symbols.h"

#include <llvm/ADT/STLExtras.h>

namespace ingot::frontend {

Names symbols_defined_in(const Region& region) {
  Names symbols;
  for (const auto& node : region.nodes) {
    if (node->op == Op::Symbol) symbols.insert(node->symbol);
  }
  return symbols;
}

bool uses_any(const IndexExpr& size, const Names& symbols) {
  return llvm::any_of(symbols, [&](const std::string& symbol) { return size.uses(symbol); });
}

bool uses_any(const Shape& shape, const Names& symbols) {
  return llvm::any_of(shape, [&](const IndexExpr& size) { return uses_any(size, symbols); });
}

}  // namespace ingot::frontend
