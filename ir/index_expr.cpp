#include "ir/index_expr.h"

#include <algorithm>
#include <limits>

#include "ir/index_atoms.h"
#include "ir/limits.h"

namespace ingot {
namespace {

using Kind = Atom::Kind;
constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

// Saturation is symmetric, so that negating a result cannot overflow.
int64_t plus(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) return a < 0 ? -kLargest : kLargest;
  return std::max(sum, -kLargest);
}

int64_t times(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return (a < 0) != (b < 0) ? -kLargest : kLargest;
  return std::max(product, -kLargest);
}

Interval corners(Interval a, Interval b, int64_t (*op)(int64_t, int64_t)) {
  const auto [lo, hi] = std::minmax({op(a.lo, b.lo), op(a.lo, b.hi), op(a.hi, b.lo), op(a.hi, b.hi)});
  return {lo, hi};
}

Interval combine(Kind kind, Interval a, Interval b) {
  const Interval divisor{std::max<int64_t>(b.lo, 1), std::max<int64_t>(b.hi, 1)};
  switch (kind) {
    case Kind::Product: return corners(a, b, times);
    case Kind::FloorDiv: return corners(a, divisor, floor_quotient);
    case Kind::Min: return {std::min(a.lo, b.lo), std::min(a.hi, b.hi)};
    case Kind::Max: return {std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
    default: break;
  }
  const int64_t d = divisor.hi;
  if (divisor.lo == d && floor_quotient(a.lo, d) == floor_quotient(a.hi, d)) {
    return {floor_remainder(a.lo, d), floor_remainder(a.hi, d)};
  }
  return {0, a.lo >= 0 ? std::min(a.hi, d - 1) : d - 1};
}

template <class RangeOf>
Interval sum_range(const IndexExpr& sum, RangeOf range_of) {
  Interval total{sum.offset(), sum.offset()};
  for (const auto& [factor, atom] : sum.summands()) {
    const Interval part = corners(range_of(*atom), {factor, factor}, times);
    total = {plus(total.lo, part.lo), plus(total.hi, part.hi)};
  }
  return total;
}

template <class T>
int order(const T& a, const T& b) {
  return a == b ? 0 : a < b ? -1 : 1;
}

int compare_atoms(const Atom& a, const Atom& b) {
  if (&a == &b) return 0;
  if (a.kind != b.kind) return order(a.kind, b.kind);
  if (a.kind == Kind::Variable) return a.name.compare(b.name);
  const int left = compare(a.left, b.left);
  return left != 0 ? left : compare(a.right, b.right);
}

bool atom_uses(const Atom& atom, const std::string& name) {
  return atom.kind == Kind::Variable ? atom.name == name : atom.left.uses(name) || atom.right.uses(name);
}

// Products keep their factors sorted, so that they compare equal however they were formed.
IndexExpr multiply_atoms(const std::shared_ptr<const Atom>& a, const std::shared_ptr<const Atom>& b) {
  std::vector<IndexExpr> factors = factors_of(a);
  std::ranges::copy(factors_of(b), std::back_inserter(factors));
  std::ranges::sort(factors, [](const IndexExpr& x, const IndexExpr& y) { return compare(x, y) < 0; });
  IndexExpr product = factors[0];
  for (size_t k = 1; k < factors.size(); ++k) product = make_atom(Kind::Product, product, factors[k]);
  return product;
}

// No smaller than `sum`, with what stays below a run-time size replaced by that size, so that the size can cancel.
IndexExpr symbolic_ceiling(const IndexExpr& sum) {
  IndexExpr ceiling = sum.offset();
  for (const auto& [factor, atom] : sum.summands()) {
    const bool limited = (atom->kind == Kind::Variable || atom->kind == Kind::Mod) && !atom->right.is_constant();
    ceiling = ceiling + (limited && factor > 0 ? factor * (atom->right - 1) : IndexExpr(factor, atom));
  }
  return ceiling;
}

IndexExpr extremum(Kind kind, const IndexExpr& a, const IndexExpr& b) {
  if (at_most(a, b)) return kind == Kind::Min ? a : b;
  if (at_most(b, a)) return kind == Kind::Min ? b : a;
  return compare(a, b) > 0 ? make_atom(kind, a, b) : make_atom(kind, b, a);
}

std::string print_operand(const IndexExpr& expr) {
  return expr.is_variable() || expr.is_constant() ? cat(expr) : cat("(", expr, ")");
}

std::string print_ir_atom(const Atom& atom) {
  switch (atom.kind) {
    case Kind::Variable: return atom.name;
    case Kind::Product: return cat(print_operand(atom.left), " * ", print_operand(atom.right));
    case Kind::FloorDiv: return cat("div(", atom.left, ", ", atom.right, ")");
    case Kind::Mod: return cat("mod(", atom.left, ", ", atom.right, ")");
    case Kind::Min: return cat("min(", atom.left, ", ", atom.right, ")");
    case Kind::Max: break;
  }
  return cat("max(", atom.left, ", ", atom.right, ")");
}

}  // namespace

IndexExpr make_atom(Kind kind, const IndexExpr& left, const IndexExpr& right) {
  check_formula(left, right);
  return {1, shared_atom(kind, combine(kind, left.range(), right.range()), "", left, right)};
}

IndexExpr apply(Kind kind, const IndexExpr& left, const IndexExpr& right) {
  switch (kind) {
    case Kind::FloorDiv: return floor_div(left, right);
    case Kind::Mod: return mod(left, right);
    case Kind::Min: return min(left, right);
    case Kind::Max: return max(left, right);
    default: return left * right;
  }
}

std::vector<IndexExpr> factors_of(const std::shared_ptr<const Atom>& atom) {
  if (atom->kind != Kind::Product) return {IndexExpr(1, atom)};
  std::vector<IndexExpr> factors = factors_of(atom->left.summands()[0].atom);
  factors.push_back(atom->right);
  return factors;
}

IndexExpr::IndexExpr(int64_t factor, std::shared_ptr<const Atom> atom) {
  if (atom->range.lo >= atom->range.hi) {
    offset_ = times(factor, atom->range.lo);
  } else if (factor != 0) {
    summands_.push_back({factor, std::move(atom)});
  }
}

IndexExpr IndexExpr::variable(const std::string& name, Interval range, const IndexExpr& limit) {
  return {1, shared_atom(Kind::Variable, range, name, 0, limit)};
}

int64_t IndexExpr::constant() const {
  require(is_constant(), "the size ", *this, " is known only at run time, but is needed now");
  return offset_;
}

bool IndexExpr::is_variable() const {
  return offset_ == 0 && summands_.size() == 1 && summands_[0].factor == 1 && summands_[0].atom->kind == Kind::Variable;
}

const std::string& IndexExpr::name() const { return summands_.at(0).atom->name; }

Interval IndexExpr::range() const {
  return sum_range(*this, [](const Atom& atom) { return atom.range; });
}

Interval IndexExpr::range(const Ranges& narrowed) const {
  return sum_range(*this, [&](const Atom& atom) {
    if (atom.kind != Kind::Variable) return combine(atom.kind, atom.left.range(narrowed), atom.right.range(narrowed));
    const auto found = narrowed.find(atom.name);
    return found == narrowed.end() ? atom.range : found->second;
  });
}

bool IndexExpr::uses(const std::string& name) const {
  return std::ranges::any_of(summands_, [&](const Summand& summand) { return atom_uses(*summand.atom, name); });
}

std::optional<int64_t> IndexExpr::stride(const std::string& name) const {
  int64_t stride = 0;
  for (const auto& [factor, atom] : summands_) {
    if (!atom_uses(*atom, name)) continue;
    if (atom->kind != Kind::Variable) return std::nullopt;
    stride = factor;
  }
  return stride;
}

void IndexExpr::for_each_atom(const std::function<void(const Atom&)>& visit) const {
  for (const auto& [factor, atom] : summands_) {
    if (atom->kind != Kind::Variable) {
      atom->left.for_each_atom(visit);
      atom->right.for_each_atom(visit);
    }
    visit(*atom);
  }
}

void IndexExpr::collect_variables(Names& names) const {
  for_each_atom([&](const Atom& atom) {
    if (atom.kind == Kind::Variable) names.insert(atom.name);
  });
}

Names IndexExpr::axes() const {
  Names names;
  collect_variables(names);
  std::erase_if(names, is_symbol);
  return names;
}

bool IndexExpr::has_symbol() const {
  Names names;
  collect_variables(names);
  return std::ranges::any_of(names, is_symbol);
}

int IndexExpr::complexity() const {
  int count = 0;
  for_each_atom([&](const Atom& atom) { count += atom.kind == Kind::Variable ? 0 : 1; });
  return count;
}

IndexExpr IndexExpr::substitute(const Bindings& bindings) const {
  IndexExpr sum = offset_;
  for (const auto& [factor, atom] : summands_) {
    if (atom->kind != Kind::Variable) {
      sum = sum + apply(atom->kind, atom->left.substitute(bindings), atom->right.substitute(bindings)).scaled(factor);
      continue;
    }
    const auto found = bindings.find(atom->name);
    sum = sum + (found == bindings.end() ? IndexExpr(factor, atom) : found->second.scaled(factor));
  }
  return recombine(sum);
}

IndexExpr IndexExpr::scaled(int64_t factor) const {
  if (factor == 0) return 0;
  IndexExpr product = *this;
  product.offset_ = times(offset_, factor);
  for (Summand& summand : product.summands_) summand.factor = times(summand.factor, factor);
  return product;
}

IndexExpr operator+(const IndexExpr& a, const IndexExpr& b) {
  IndexExpr sum = plus(a.offset_, b.offset_);
  sum.summands_.reserve(a.summands_.size() + b.summands_.size());
  auto x = a.summands_.begin(), y = b.summands_.begin();
  while (x != a.summands_.end() || y != b.summands_.end()) {
    const int first = x == a.summands_.end() ? 1 : y == b.summands_.end() ? -1 : compare_atoms(*x->atom, *y->atom);
    IndexExpr::Summand next = first <= 0 ? *x++ : *y++;
    if (first == 0) next.factor = plus(next.factor, (y++)->factor);
    if (next.factor != 0) sum.summands_.push_back(std::move(next));
  }
  return sum;
}

IndexExpr operator*(const IndexExpr& a, const IndexExpr& b) {
  if (a.is_constant()) return b.scaled(a.offset_);
  IndexExpr product = a.scaled(b.offset_);
  for (const auto& y : b.summands_) {
    product = product + IndexExpr(times(a.offset_, y.factor), y.atom);
    for (const auto& x : a.summands_) {
      const IndexExpr term = multiply_atoms(x.atom, y.atom).scaled(times(x.factor, y.factor));
      check_formula(product, term);
      product = product + term;
    }
  }
  return product;
}

int compare(const IndexExpr& a, const IndexExpr& b) {
  if (a.summands_.size() != b.summands_.size()) return order(a.summands_.size(), b.summands_.size());
  for (size_t k = 0; k < a.summands_.size(); ++k) {
    if (const int atoms = compare_atoms(*a.summands_[k].atom, *b.summands_[k].atom)) return atoms;
    if (const int factors = order(a.summands_[k].factor, b.summands_[k].factor)) return factors;
  }
  return order(a.offset_, b.offset_);
}

IndexExpr operator-(const IndexExpr& a) { return -1 * a; }
IndexExpr operator-(const IndexExpr& a, const IndexExpr& b) { return a + -b; }

bool at_most(const IndexExpr& a, const IndexExpr& b) {
  if (a.range().hi <= b.range().lo) return true;
  const IndexExpr excess = a - b;
  if (excess.range().hi <= 0 || symbolic_ceiling(excess).range().hi <= 0) return true;
  // A minimum is at most either side, and a maximum at least either side.
  return std::ranges::any_of(excess.summands(), [&](const IndexExpr::Summand& summand) {
    const auto& [factor, atom] = summand;
    if (atom->kind != (factor > 0 ? Kind::Min : Kind::Max)) return false;
    const IndexExpr rest = excess - IndexExpr(factor, atom);
    return (rest + factor * atom->left).range().hi <= 0 || (rest + factor * atom->right).range().hi <= 0;
  });
}

IndexExpr min(const IndexExpr& a, const IndexExpr& b) { return extremum(Kind::Min, a, b); }
IndexExpr max(const IndexExpr& a, const IndexExpr& b) { return extremum(Kind::Max, a, b); }
IndexExpr clamp(const IndexExpr& a, const IndexExpr& lo, const IndexExpr& hi) { return min(max(a, lo), hi); }

std::string print_sum(const IndexExpr& sum, const std::function<std::string(const Atom&)>& print_atom) {
  std::vector<IndexExpr::Summand> summands = sum.summands();
  std::ranges::stable_sort(summands, std::greater{}, &IndexExpr::Summand::factor);
  std::string text;
  const auto sign = [&](int64_t n) { return text.empty() ? (n < 0 ? "-" : "") : (n < 0 ? " - " : " + "); };
  const auto digits = [](int64_t n) { return std::to_string(n).substr(n < 0 ? 1 : 0); };
  for (const auto& [factor, atom] : summands) {
    text += cat(sign(factor), factor == 1 || factor == -1 ? "" : digits(factor) + " * ", print_atom(*atom));
  }
  if (sum.offset() != 0 || text.empty()) text += cat(sign(sum.offset()), digits(sum.offset()));
  return text;
}

llvm::raw_ostream& operator<<(llvm::raw_ostream& out, const IndexExpr& expr) {
  return out << print_sum(expr, print_ir_atom);
}

}  // namespace ingot
