// Each quotient and remainder becomes one more unknown, which leaves linear equations over bounded integers. An unknown
// that they do not settle, such as the tap of a window, is summed over.
#include "frontend/grad/inverse.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "ir/index_atoms.h"

namespace ingot::frontend {
namespace {

struct Unknown {
  IndexExpr extent;
  bool guarded;  ///< A quotient is in range whenever its dividend is.
};

struct Monomial {
  std::string name;
  IndexExpr factor, extent;

  IndexExpr variable() const { return counter(name, extent); }
  bool is_negative() const { return factor.range().lo < 0; }
  bool is_unit() const { return factor == 1 || factor == -1; }
  int64_t weight() const { return is_negative() ? -factor.range().lo : factor.range().hi; }
  int64_t count() const { return extent.range().hi; }
};

/// The monomials, heaviest first and that one positive, add up to `total`.
struct Equation {
  std::vector<Monomial> monomials;
  IndexExpr total;

  Monomial longest() const { return std::ranges::minmax(monomials, {}, &Monomial::count).max; }
  /// Eliminating an unknown costs nothing, so it is tried before anything is summed over.
  std::pair<bool, size_t> difficulty() const { return {!longest().is_unit(), monomials.size()}; }
};

class Solver {
 public:
  Solver(const Access& access, const Shape& domain, const Shape& shape) {
    for (const IndexExpr& extent : domain) point_.push_back(unknown(extent));
    const Access read = access.substitute(bind('i', point_));
    for (const auto& [index, axis] : llvm::zip(read.index, axes_of(shape))) zeros_.push_back(linear(index) - axis);
    // An element that exists has passed the guards on its index.
    Access bounds;
    for (const auto& [index, extent] : llvm::zip(access.index, shape)) bounds.keep_within(index, extent);
    for (const IndexExpr& condition : access.guard) {
      if (llvm::is_contained(bounds.guard, condition)) continue;
      if (condition.range().hi == 0) {
        zeros_.push_back(linear(condition.substitute(bind('i', point_))));
      } else {
        guard_.push_back(condition);
      }
    }
  }

  std::optional<Inverse> solve() {
    while (!zeros_.empty()) {
      if (!step()) return {};
    }
    for (const IndexExpr& position : Shape(point_)) {
      for (const std::string& name : unknowns_in(position)) sum_over(name);
    }
    // Any unknown that is left could give one point twice.
    if (!unknowns_.empty()) return {};
    Access point = compose({point_}, {{}, guard_});
    point.index = point_;
    for (const IndexExpr& condition : conditions_) point.keep_if(condition);
    return Inverse{extents_, point};
  }

 private:
  IndexExpr unknown(const IndexExpr& extent, bool guarded = true) {
    const IndexExpr variable = counter(cat('u', count_++), extent);
    if (variable.is_variable()) unknowns_[variable.name()] = {extent, guarded};
    return variable;
  }

  Names unknowns_in(const IndexExpr& expr) const {
    Names names = expr.axes();
    std::erase_if(names, [&](const std::string& name) { return !unknowns_.contains(name); });
    return names;
  }

  IndexExpr linear(const IndexExpr& expr) {
    IndexExpr sum = expr.offset();
    for (const auto& [factor, atom] : expr.summands()) {
      const IndexExpr whole(1, atom);
      const bool divides =
          (atom->kind == Atom::Kind::FloorDiv || atom->kind == Atom::Kind::Mod) && atom->right.axes().empty();
      sum = sum + factor * (unknowns_in(whole).empty()          ? whole
                            : divides                           ? part_of_division(*atom)
                            : atom->kind == Atom::Kind::Product ? linear(atom->left) * linear(atom->right)
                                                                : whole);
    }
    return sum;
  }

  IndexExpr part_of_division(const Atom& atom) {
    const std::string key = cat(atom.left, " by ", atom.right);
    if (!divisions_.contains(key)) {
      const Interval range = floor_div(atom.left, atom.right).range();
      const IndexExpr quotient = range.lo + unknown(IndexExpr(range.hi) - range.lo + 1, /*guarded=*/false);
      const IndexExpr remainder = unknown(atom.right);
      zeros_.push_back(linear(atom.left) - atom.right * quotient - remainder);
      divisions_[key] = {quotient, remainder};
    }
    return atom.kind == Atom::Kind::Mod ? divisions_.at(key).second : divisions_.at(key).first;
  }

  std::optional<Equation> as_equation(const IndexExpr& zero) const {
    Equation equation{{}, -zero};
    for (const std::string& name : unknowns_in(zero)) {
      const Monomial& added = equation.monomials.emplace_back(
          name, zero.substitute({{name, 1}}) - zero.substitute({{name, 0}}), unknowns_.at(name).extent);
      if (!added.factor.axes().empty() || (added.is_negative() && added.factor.range().hi > 0)) return {};
      equation.total = equation.total + added.factor * added.variable();
    }
    if (!unknowns_in(equation.total).empty()) return {};
    std::ranges::stable_sort(equation.monomials, std::greater{},
                             [](const Monomial& each) { return std::pair(each.weight(), each.count()); });
    if (equation.monomials.empty() || !equation.monomials[0].is_negative()) return equation;
    for (Monomial& each : equation.monomials) each.factor = -each.factor;
    equation.total = -equation.total;
    return equation;
  }

  void settle(const std::string& name, const IndexExpr& value) {
    const Unknown settled = unknowns_.extract(name).mapped();
    for (Shape* exprs : {&zeros_, &point_, &conditions_}) {
      for (IndexExpr& expr : *exprs) expr = expr.substitute({{name, value}});
    }
    if (settled.guarded) conditions_.insert(conditions_.end(), {value, settled.extent - 1 - value});
  }

  /// Taps are counted so that the window runs forwards, as a convolution's does.
  void sum_over(const std::string& name) {
    extents_.push_back(unknowns_.at(name).extent);
    const IndexExpr count = reduction_axes_of(extents_).back();
    const bool falls =
        llvm::any_of(point_, [&](const IndexExpr& position) { return position.stride(name).value_or(0) < 0; });
    settle(name, falls ? extents_.back() - 1 - count : count);
  }

  /// False if an equation is not linear.
  bool step() {
    std::optional<Equation> easiest;
    size_t position = 0;
    for (size_t k = 0; k < zeros_.size(); ++k) {
      const std::optional<Equation> equation = as_equation(zeros_[k]);
      if (!equation) return false;
      if (take_digit(*equation, k)) return true;
      if (easiest && equation->difficulty() >= easiest->difficulty()) continue;
      easiest = equation;
      position = k;
    }
    if (easiest) loosen(*easiest, position);
    return true;
  }

  void drop_equation(size_t position) { zeros_.erase(zeros_.begin() + static_cast<std::ptrdiff_t>(position)); }

  /// Settles the heaviest unknown, if all the others together count for less than one step of it.
  bool take_digit(const Equation& equation, size_t position) {
    if (equation.monomials.empty()) {
      conditions_.insert(conditions_.end(), {equation.total, -equation.total});
      drop_equation(position);
      return true;
    }
    const Monomial& top = equation.monomials[0];
    IndexExpr rest, lowest, highest;
    for (const Monomial& each : llvm::drop_begin(equation.monomials)) {
      rest = rest + each.factor * each.variable();
      IndexExpr& end = each.is_negative() ? lowest : highest;
      end = end + each.factor * (each.extent - 1);
    }
    if (!at_most(highest - lowest + 1, top.factor)) return false;
    const IndexExpr dividend = equation.total - lowest, divisor = max(top.factor, 1);
    zeros_[position] = rest - lowest - mod(dividend, divisor);
    settle(top.name, floor_div(dividend, divisor));
    return true;
  }

  /// For an equation with several solutions. What is summed over in the end should be short.
  void loosen(const Equation& equation, size_t position) {
    if (const Monomial longest = equation.longest(); longest.is_unit()) {
      drop_equation(position);
      IndexExpr rest = equation.total;
      for (const Monomial& each : equation.monomials) {
        if (each.name != longest.name) rest = rest - each.factor * each.variable();
      }
      return settle(longest.name, longest.factor * rest);
    }
    const Monomial &window = equation.monomials.front(), &tap = equation.monomials.back();
    if (equation.monomials.size() != 2 || tap.factor != 1 || !window.factor.is_constant())
      return sum_over(std::ranges::min(equation.monomials, {}, &Monomial::count).name);
    drop_equation(position);
    solve_strided(window, tap, equation.total);
  }

  /// Only one tap in each stride can lie on a position. The position is divided without its offset, so that a loop over
  /// it can be split into strides.
  void solve_strided(const Monomial& window, const Monomial& tap, const IndexExpr& total) {
    const int64_t stride = window.factor.constant(), shift = -floor_remainder(-total.offset(), stride);
    const IndexExpr position = total - total.offset();
    const IndexExpr step = unknown(floor_div(tap.extent - 1 - shift, stride) + 1);
    settle(tap.name, stride * step + mod(position, stride) + shift);
    settle(window.name, floor_div(position, stride) - step + (total.offset() - shift) / stride);
  }

  std::map<std::string, Unknown> unknowns_;
  std::map<std::string, std::pair<IndexExpr, IndexExpr>> divisions_;
  int count_ = 0;
  Shape zeros_, conditions_;  // What must be 0, and what must not be negative.
  Shape guard_;               // By the domain's own axes.
  Shape point_, extents_;
};

}  // namespace

std::optional<Inverse> invert(const Access& access, const Shape& domain, const Shape& shape) {
  std::optional<Inverse> inverse = Solver(access, domain, shape).solve();
  return inverse && inverse->point.complexity() <= kMaxComplexity ? inverse : std::nullopt;
}

}  // namespace ingot::frontend
