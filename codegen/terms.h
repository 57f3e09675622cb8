// Prints a kernel's terms as C++ statements, as numbers or as vectors.
#pragma once

#include "codegen/code.h"
#include "ir/kernel.h"

namespace ingot {

/// What is known at one place in a kernel's source. An inner block works on a copy.
struct Scope {
  Bindings axes;  ///< The kernel's variables in terms of the source's. A vector's lanes are the variable `lane`.
  Names open;     ///< The axes all of whose loops have been entered.
  std::map<int, std::string> values;  ///< Terms that have been computed.
  std::vector<IndexExpr> holds;       ///< Conditions that have been tested.
  std::vector<IndexExpr> assumed;     ///< Guards, as the kernel has them, that the loops keep true.
  std::string vector_axis;            ///< Empty in scalar code.
  int lanes = 1;
  IndexExpr active = 1;   ///< How many lanes hold elements.
  bool one_lane = false;  ///< Inside a function that is called for each lane.
  bool by_lane = false;   ///< Inside the steps of a sum that one load serves.
  int depth = 0;          ///< Of loops, to name their variables.
};

class TermPrinter {
 public:
  /// `reduce` prints a reduction's loops and gives its value.
  using Reducer = std::function<std::string(int term, Scope& scope)>;
  TermPrinter(const Kernel& kernel, Code& code, Reducer reduce)
      : kernel_(kernel), code_(code), needs_(kernel.dependencies()), reduce_(std::move(reduce)) {}

  /// A name or literal for the term, printing first what computes it. It is a vector if it varies from lane to lane.
  std::string value(int term, Scope& scope);
  /// As `value`, but a vector whenever the scope has vectors.
  std::string spread(int term, Scope& scope);
  void store(Scope& scope);
  /// Where a load or store is in this scope, printing first what computes its subscripts.
  Access access_of(const Term& term, Scope& scope);

  /// Whether it is computed a vector at a time, rather than lane by lane.
  bool in_vectors(int term, const Scope& scope) const;
  bool varies(int term, const Scope& scope) const { return needs_[term].contains(scope.vector_axis); }
  const Names& needs(int term) const { return needs_[term]; }
  /// The buffers that the printed code uses, in order of first use. Buffer k of them is called `pointer_name(k)`.
  const std::vector<int>& buffers() const { return buffers_; }
  static std::string pointer_name(size_t position) { return position == 0 ? "y" : cat("x", position - 1); }
  std::string pointer(int buffer);

 private:
  std::string expression(int term, Scope& scope);
  std::string index(int term, Scope& scope);
  std::string paired_map(const Term& step, Scope& scope);
  std::string cast_source(const Term& cast, DType from, Scope& scope);
  std::string widening_load(int term, Scope& scope);
  std::string map(int term, Scope& scope);
  std::string load(int term, Scope& scope);
  std::string vector_load(const Term& term, const Access& access, const Scope& scope);
  std::string lane_by_lane(int term, Scope& scope);
  void prepare_lanes(int term, Scope& scope);

  const Kernel& kernel_;
  Code& code_;
  const std::vector<Names> needs_;
  const Reducer reduce_;
  std::vector<int> buffers_;
};

/// `Vec<16>`, `Ints<16>` or, for one lane, the plain type.
std::string c_type(DType dtype, int lanes);
/// One of the IR's operations on operands of this type.
std::string c_call(ScalarOp op, DType dtype, const std::vector<std::string>& operands);

}  // namespace ingot
