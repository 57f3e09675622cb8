// Non-maximum suppression.
#pragma once

#include "frontend/ops/array.h"
#include "frontend/ops/integers.h"

namespace ingot::frontend {

/// Each is a scalar, and may be known only at run time.
struct Suppression {
  Array most_per_class;
  Array overlap;               ///< A box goes if its intersection over union with a chosen one is above this.
  std::optional<Array> score;  ///< Only boxes that score above this are looked at.
};

/// The low and high corners of [batch, boxes, 4], which holds either two opposite corners, or a centre and sides.
std::pair<Array, Array> corners_of(const Array& boxes, bool centred);
/// The intersection over union of each box with each, as [batch, boxes, boxes].
Array pairwise_overlaps(const Array& low, const Array& high);

/// Takes the boxes' `low` and `high` corners as [batch, boxes, 2], and `scores` as [batch, classes, boxes]. Gives one
/// row of batch, class and box for each box that is chosen, a class's best first.
Array suppress_overlaps(Integers& integers, const Array& low, const Array& high, const Array& scores,
                        const Suppression& limits);

}  // namespace ingot::frontend
