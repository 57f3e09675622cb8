// Cuts an axis into stretches that each get a loop of their own, so that guards and wraps stay out of the long ones.
#pragma once

#include "ir/kernel.h"

namespace ingot {

/// `trips` tiles of `size` elements each.
struct Segment {
  IndexExpr start, trips;
  int64_t size;
  bool ragged = false;  ///< The last tile may reach past the axis, by an amount known only at run time.
};

struct Stepping {
  int64_t tile;
  int64_t lanes;  ///< 1 unless this is the vector axis.
  bool cuts;      ///< Whether to cut where an index changes its form.
  bool aligned;   ///< Whether cuts must fall between whole tiles.
};

/// `bound` gives the variables of the loops around this one.
std::vector<Segment> segments_of(const Kernel& kernel, const Axis& axis, const Bindings& bound,
                                 const Stepping& stepping);

}  // namespace ingot
