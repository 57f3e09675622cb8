// The small language of INGOT_SHAPES, INGOT_WHEN and INGOT_OPTIONS. Sizes stay symbolic in it, so that they may be left
// to run time.
#pragma once

#include "frontend/custom/use.h"

namespace ingot::frontend::custom {

/// A truth is an integer. A tensor stands for its shape.
using Fact = std::variant<IndexExpr, double, std::string, Shape>;
using Facts = std::map<std::string, Fact>;

struct Formula {
  std::string text;
  /// Throws for a name that is not among the facts, and for what is known only at run time.
  std::function<Fact(const Facts&)> value;

  IndexExpr index(const Facts& facts) const;
};

/// `x[n, 2 * c]`.
struct Pattern {
  std::string tensor;  ///< Empty for what the function returns.
  std::vector<Formula> sizes;

  Shape shape(const Facts& facts) const;
};

struct ShapeRule {
  std::vector<Pattern> inputs, outputs;

  /// Adds the sizes that the inputs' patterns name. Throws unless the tensors among the facts fit.
  void bind(Facts& facts) const;
};

// These throw for bad syntax, and add the names that they meet to `mentioned`.

ShapeRule parse_shape_rule(llvm::StringRef text, Names& mentioned);
/// The parts between `&&`, so that the one that fails can be named.
std::vector<Formula> parse_condition(llvm::StringRef text, Names& mentioned);
std::map<std::string, Formula> parse_options(llvm::StringRef text, Names& mentioned);

/// Nothing for a list of reals.
std::optional<Fact> fact_of(const Setting& setting);

}  // namespace ingot::frontend::custom
