// The gradient of each primitive that has no regions.
#pragma once

#include "frontend/grad/transpose.h"

namespace ingot::frontend {

/// A node of the graph being built, with its result, and the gradient of that.
struct Site {
  const Node& node;
  Array y, g;
  bool selected = false;  ///< Only one side of a select needs the result, so where `g` is 0 it may well be NaN.

  Array x(size_t operand) const { return g.with(node.inputs[operand]); }
};

/// Part of an operand's gradient. It may cover only a stretch of one axis.
struct Share {
  Array value;
  int axis = -1;
  int64_t first = 0;
};

/// Gradients are in `widened` types.
Share operand_gradient(const Site& site, size_t operand);
/// For a map. It has the shape of the result, or already that of the operand.
Array map_gradient(const Site& site, size_t operand);

/// An operand's gradient as a sum of products, the first factor being `g`.
struct Products {
  Reading read;
  std::vector<Factor> factors;
  bool selected = false;  ///< As in Site.

  Array sum() const;
};

/// For a view, a contraction, or a reduction that adds.
Products products_of(const Site& site, size_t operand);

/// a * b, where 0 wins over infinity and NaN. So what is not selected stays out of the gradient, and a norm has the
/// gradient 0 at 0.
Array times(const Operand& a, const Operand& b);

}  // namespace ingot::frontend
