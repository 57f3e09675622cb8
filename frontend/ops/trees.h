// Ensembles of decision trees.
#pragma once

#include "frontend/ops/array.h"

namespace ingot::frontend {

struct Forest {
  /// A position in `branches` or in `leaves`.
  struct Link {
    int64_t position = 0;
    bool to_leaf = false;
  };
  enum class Test : uint8_t { AtMost, Below, AtLeast, Above, In, NotIn };
  struct Branch {
    int64_t feature = 0;
    Test test = Test::AtMost;
    std::vector<double> values;  ///< One threshold, or the members of a set.
    bool nan_passes = false;
    Link if_true, if_false;
  };
  struct Vote {
    int64_t target = 0;
    double weight = 0;
  };

  std::vector<Link> roots;
  std::vector<Branch> branches;
  std::vector<std::vector<Vote>> leaves;
  int64_t targets = 0;
};

/// From [rows, features] of f32 or f64 to [rows, targets]: the votes of the leaves that a row reaches, combined by
/// `Add`, `Min` or `Max`. A target without a vote gets 0. Throws if the trees are malformed.
Array forest_scores(const Forest& forest, const Array& x, ScalarOp op);

}  // namespace ingot::frontend
