// Cuts an axis into stretches that each get a loop of their own, so that guards and wraps stay out of the long ones.
#pragma once

#include "ir/kernel.h"

namespace ingot {

/// `trips` tiles of `size` elements each.
struct Segment {
  IndexExpr start, trips;
  int64_t size;
  std::optional<IndexExpr> end;  ///< Set if the last tile may reach past this, by an amount known only at run time.
  std::vector<IndexExpr> holds;  ///< Those of the kernel's guards that are known to hold throughout.
};

struct Stepping {
  int64_t tile;
  int64_t lanes;       ///< 1 unless this is the vector axis.
  bool cuts;           ///< Whether to cut where an index changes its form.
  bool aligned;        ///< Whether cuts must fall between whole tiles.
  bool plain = false;  ///< Whether tiles must start at multiples of their size, as plans for scarce memory assume.
};

/// `bound` gives the variables of the loops around this one.
std::vector<Segment> segments_of(const Kernel& kernel, const Axis& axis, const Bindings& bound,
                                 const Stepping& stepping);

}  // namespace ingot
