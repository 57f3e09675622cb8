// Estimates for loops whose extents are known only at run time.
#pragma once

#include <array>

#include "ir/kernel.h"

namespace ingot {

/// So many tiles of one size.
struct Piece {
  double count;
  int64_t size;
};

/// The tiles that cover such an axis, on average over its extents and scaled to the largest. `lanes` is 1 for rows.
std::array<Piece, 3> likely_pieces(Interval extents, int64_t tile, int64_t lanes);

/// True of a constant, and of a block's part of an axis, which only the last block has less of.
bool is_mostly_greatest(const IndexExpr& extent);

}  // namespace ingot
