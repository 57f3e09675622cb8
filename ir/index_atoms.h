// What the files that implement IndexExpr share.
#pragma once

#include "ir/index_expr.h"

namespace ingot {

/// Usually the very one that was last made of the same parts. A large graph has millions, but few that differ, and
/// those then stay in the caches.
std::shared_ptr<const Atom> shared_atom(Atom::Kind kind, Interval range, const std::string& name, const IndexExpr& left,
                                        const IndexExpr& right);
/// The atom as it stands, not simplified.
IndexExpr make_atom(Atom::Kind kind, const IndexExpr& left, const IndexExpr& right);
/// The simplified equivalent of `make_atom`.
IndexExpr apply(Atom::Kind kind, const IndexExpr& left, const IndexExpr& right);
/// The atoms that a product multiplies, or else the atom itself.
std::vector<IndexExpr> factors_of(const std::shared_ptr<const Atom>& atom);

inline int64_t floor_quotient(int64_t a, int64_t divisor) { return a / divisor - (a % divisor < 0 ? 1 : 0); }
inline int64_t floor_remainder(int64_t a, int64_t divisor) { return a % divisor + (a % divisor < 0 ? divisor : 0); }

}  // namespace ingot
