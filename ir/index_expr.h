// The integer arithmetic of shapes, views and addresses.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/error.h"

namespace ingot {

/// Both ends are included.
struct Interval {
  int64_t lo = 0;
  int64_t hi = 0;
  bool operator==(const Interval&) const = default;
};

class IndexExpr;
struct Atom;
using Bindings = std::map<std::string, IndexExpr>;
using Ranges = std::map<std::string, Interval>;
using Names = std::set<std::string>;

/// A constant plus multiples of atoms. It is simplified as it is built, using the variables' intervals, so `==` proves
/// two expressions equal, though `!=` does not prove them different. Arithmetic saturates rather than overflows.
class IndexExpr {
 public:
  struct Summand {
    int64_t factor;
    std::shared_ptr<const Atom> atom;
  };

  IndexExpr(int64_t constant = 0) : offset_(constant) {}  // NOLINT(google-explicit-constructor): integers are indices.
  IndexExpr(int64_t factor, std::shared_ptr<const Atom> atom);

  /// A variable is known by its name. A name that starts with `$` is a symbol: one value for a whole tensor operation.
  /// `limit`, if it is not constant, is a run-time size that the variable stays below.
  static IndexExpr variable(const std::string& name, Interval range, const IndexExpr& limit = 0);

  int64_t offset() const { return offset_; }
  const std::vector<Summand>& summands() const { return summands_; }
  bool is_constant() const { return summands_.empty(); }
  /// Throws if the value is known only at run time.
  int64_t constant() const;
  bool is_variable() const;
  const std::string& name() const;

  Interval range() const;
  /// The range when the named variables keep to narrower intervals.
  Interval range(const Ranges& narrowed) const;
  bool uses(const std::string& name) const;
  /// The factor of a variable, or nothing if the variable also occurs inside another atom.
  std::optional<int64_t> stride(const std::string& name) const;
  /// Visits every atom, inner ones first.
  void for_each_atom(const std::function<void(const Atom&)>& visit) const;
  void collect_variables(Names& names) const;
  /// The variables that are not symbols.
  Names axes() const;
  bool has_symbol() const;
  /// How many atoms are not plain variables.
  int complexity() const;
  /// Replaces variables, all at once, and simplifies.
  IndexExpr substitute(const Bindings& bindings) const;

  friend IndexExpr operator+(const IndexExpr& a, const IndexExpr& b);
  friend IndexExpr operator*(const IndexExpr& a, const IndexExpr& b);
  /// An arbitrary but stable order.
  friend int compare(const IndexExpr& a, const IndexExpr& b);
  friend bool operator==(const IndexExpr& a, const IndexExpr& b) { return compare(a, b) == 0; }

 private:
  IndexExpr scaled(int64_t factor) const;

  int64_t offset_ = 0;
  std::vector<Summand> summands_;
};

struct Atom {
  enum class Kind : uint8_t { Variable, Product, FloorDiv, Mod, Min, Max };
  Kind kind;
  Interval range;
  std::string name;       ///< Of a variable.
  IndexExpr left, right;  ///< A variable keeps its limit on the right.
};

IndexExpr operator-(const IndexExpr& a);
IndexExpr operator-(const IndexExpr& a, const IndexExpr& b);
/// The divisor must be positive whenever the result is used.
IndexExpr floor_div(const IndexExpr& a, const IndexExpr& divisor);
IndexExpr ceil_div(const IndexExpr& a, const IndexExpr& divisor);
/// Never negative.
IndexExpr mod(const IndexExpr& a, const IndexExpr& divisor);
IndexExpr min(const IndexExpr& a, const IndexExpr& b);
IndexExpr max(const IndexExpr& a, const IndexExpr& b);
IndexExpr clamp(const IndexExpr& a, const IndexExpr& lo, const IndexExpr& hi);
/// Whether a <= b for certain.
bool at_most(const IndexExpr& a, const IndexExpr& b);
/// Joins quotients with their remainders: `4 * (i / 4) + i % 4` becomes `i`.
IndexExpr recombine(const IndexExpr& sum);

inline bool is_symbol(const std::string& name) { return name.starts_with('$'); }

/// Prints a sum the way both the IR and C do, leaving the atoms to the caller.
std::string print_sum(const IndexExpr& sum, const std::function<std::string(const Atom&)>& print_atom);
llvm::raw_ostream& operator<<(llvm::raw_ostream& out, const IndexExpr& expr);

}  // namespace ingot
