// Places blocks as an allocator would at run time. It takes n log n steps however many are alive at once.
#pragma once

#include "ir/type.h"

namespace ingot {

struct Block {
  int64_t bytes = 0, alignment = 1;
  Interval life;
};

/// The offset of each block. In the order in which their lives start, each takes the smallest gap that it fits.
Ints place_in_turn(const std::vector<Block>& blocks);

}  // namespace ingot
