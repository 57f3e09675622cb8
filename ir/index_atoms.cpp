#include "ir/index_atoms.h"

#include <llvm/ADT/Hashing.h>

#include <algorithm>
#include <array>

namespace ingot {
namespace {

// Unlike `==`, this tells variables of one name apart by their ranges.
bool is_identical(const IndexExpr& a, const IndexExpr& b) {
  const auto same = [](const auto& x, const auto& y) { return x.factor == y.factor && x.atom == y.atom; };
  return a.offset() == b.offset() && std::ranges::equal(a.summands(), b.summands(), same);
}

llvm::hash_code hash_of(const IndexExpr& expr) {
  llvm::hash_code hash = llvm::hash_value(expr.offset());
  for (const auto& [factor, atom] : expr.summands()) hash = llvm::hash_combine(hash, factor, atom.get());
  return hash;
}

}  // namespace

std::shared_ptr<const Atom> shared_atom(Atom::Kind kind, Interval range, const std::string& name, const IndexExpr& left,
                                        const IndexExpr& right) {
  thread_local std::array<std::shared_ptr<const Atom>, 4096> recent;
  auto& atom =
      recent[llvm::hash_combine(kind, range.lo, range.hi, name, hash_of(left), hash_of(right)) % recent.size()];
  if (!atom || atom->kind != kind || atom->range != range || atom->name != name || !is_identical(atom->left, left) ||
      !is_identical(atom->right, right))
    atom = std::make_shared<Atom>(Atom{kind, range, name, left, right});
  return atom;
}

}  // namespace ingot
