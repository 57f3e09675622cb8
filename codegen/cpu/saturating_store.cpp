#include "codegen/cpu/saturating_store.h"

#include "ir/idiom.h"

namespace ingot {

std::string saturating_store(const Kernel& kernel, const Scope& scope, int64_t rows, int64_t vectors,
                             TermPrinter& terms) {
  const Term& store = kernel.store();
  if (scope.lanes == 1 || store.operands.size() > 1 || saturated_term(kernel) < 0 ||
      scope.values.contains(store.operands[0]))
    return "";
  const IndexExpr address = store.access.index[0].substitute(scope.axes);
  const std::optional<int64_t> pitch = address.stride("m");
  if (address.stride("lane") != 1 || (vectors > 1 && address.stride("n") != scope.lanes) || !pitch) return "";
  const IndexExpr count = (vectors - 1) * scope.lanes + scope.active.substitute({{"n", vectors - 1}});
  const Term& last = kernel.terms[store.operands[0]];
  const std::string table = last.idiom == Idiom::LookUp ? ", " + terms.pointer(last.buffer) : "";
  return cat("store_saturated<", vectors, ">(&", terms.pointer(store.buffer), "[",
             c_index(address.substitute({{"m", 0}, {"n", 0}, {"lane", 0}})), "], ", c_index(rows > 1 ? *pitch : count),
             ", ", c_index(count), ", results", table, ");");
}

}  // namespace ingot
