// Simplifies quotients and remainders. Both take a dividend apart in the same way, so that they recombine later.
#include <algorithm>
#include <numeric>

#include "ir/index_atoms.h"

namespace ingot {
namespace {

using Kind = Atom::Kind;

/// dividend = divisor * quotient + rest.
struct Division {
  IndexExpr quotient, rest;
  bool complete = false;  ///< The rest lies in 0 to divisor - 1.
};

Division divide_by_constant(const IndexExpr& a, int64_t divisor) {
  Division result{floor_quotient(a.offset(), divisor), floor_remainder(a.offset(), divisor)};
  for (const auto& [factor, atom] : a.summands()) {
    if (factor % divisor == 0) {
      result.quotient = result.quotient + IndexExpr(factor / divisor, atom);
    } else {
      result.rest = result.rest + IndexExpr(factor, atom);
    }
  }
  const Interval range = result.rest.range();
  const int64_t more = floor_quotient(range.lo, divisor);
  if (more != floor_quotient(range.hi, divisor)) return result;
  return {result.quotient + more, result.rest - IndexExpr(more) * divisor, true};
}

// Zero unless the divisor's every factor is one of the dividend's.
IndexExpr divide_summand(const IndexExpr::Summand& a, const IndexExpr::Summand& divisor) {
  if (a.factor % divisor.factor != 0) return 0;
  std::vector<IndexExpr> factors = factors_of(a.atom);
  for (const IndexExpr& factor : factors_of(divisor.atom)) {
    const auto found = std::ranges::find(factors, factor);
    if (found == factors.end()) return 0;
    factors.erase(found);
  }
  return std::accumulate(factors.begin(), factors.end(), IndexExpr(a.factor / divisor.factor), std::multiplies{});
}

Division divide_by_size(const IndexExpr& a, const IndexExpr& divisor) {
  IndexExpr quotient;
  for (const auto& summand : a.summands()) quotient = quotient + divide_summand(summand, divisor.summands().back());
  const IndexExpr rest = a - quotient * divisor;
  return {quotient, rest, rest == 0 || (at_most(0, rest) && at_most(rest + 1, divisor))};
}

Division divide(const IndexExpr& a, const IndexExpr& divisor) {
  require(divisor.range().hi > 0, "an index is divided by ", divisor);
  return divisor.is_constant() ? divide_by_constant(a, divisor.offset()) : divide_by_size(a, divisor);
}

// The largest factor of the divisor that divides `a` completely, or 1.
int64_t common_factor(const IndexExpr& a, const IndexExpr& divisor) {
  int64_t best = 1;
  if (!divisor.is_constant()) return best;
  for (const auto& summand : a.summands()) {
    const int64_t factor = std::gcd(summand.factor, divisor.offset());
    if (factor > best && divide_by_constant(a, factor).complete) best = factor;
  }
  return best;
}

int count_atoms(const IndexExpr& expr) {
  int count = 0;
  expr.for_each_atom([&](const Atom&) { ++count; });
  return count;
}

}  // namespace

IndexExpr floor_div(const IndexExpr& a, const IndexExpr& divisor) {
  const auto [quotient, rest, complete] = divide(a, divisor);
  if (complete) return quotient;
  if (const int64_t factor = common_factor(rest, divisor); factor > 1) {
    return quotient + floor_div(divide_by_constant(rest, factor).quotient, divisor.offset() / factor);
  }
  if (rest.summands().size() == 1) {
    const auto& [factor, inner] = rest.summands()[0];
    if (factor == 1 && inner->kind == Kind::FloorDiv) {
      return quotient + floor_div(inner->left + rest.offset() * inner->right, inner->right * divisor);
    }
  }
  return quotient + make_atom(Kind::FloorDiv, rest, divisor);
}

IndexExpr ceil_div(const IndexExpr& a, const IndexExpr& divisor) { return floor_div(a + divisor - 1, divisor); }

IndexExpr mod(const IndexExpr& a, const IndexExpr& divisor) {
  const auto [quotient, rest, complete] = divide(a, divisor);
  if (complete) return rest;
  if (const int64_t factor = common_factor(rest, divisor); factor > 1) {
    const Division inner = divide_by_constant(rest, factor);
    return factor * mod(inner.quotient, divisor.offset() / factor) + inner.rest;
  }
  for (const auto& [factor, inner] : rest.summands()) {
    if (inner->kind == Kind::Mod && inner->right == divisor) {
      return mod(rest - IndexExpr(factor, inner) + factor * inner->left, divisor);
    }
  }
  return make_atom(Kind::Mod, rest, divisor);
}

IndexExpr recombine(const IndexExpr& sum) {
  if (sum.summands().size() < 2) return sum;
  for (const auto& [factor, atom] : sum.summands()) {
    if (atom->kind != Kind::Mod) continue;
    const IndexExpr remainder = atom->left - atom->right * floor_div(atom->left, atom->right);
    const IndexExpr joined = sum - IndexExpr(factor, atom) + factor * remainder;
    if (count_atoms(joined) < count_atoms(sum)) return recombine(joined);
  }
  return sum;
}

}  // namespace ingot
