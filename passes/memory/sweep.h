// The ways in which a kernel can go through its work a few rows at a time, and the rows that it then reads.
#pragma once

#include "ir/program.h"

namespace ingot {

/// Row i reads no rows of an operand but those from `lo` to `hi` past floor(i * `stride` / `repeats`).
struct RowReach {
  int64_t stride = 1, repeats = 1;
  int64_t lo = 0, hi = 0;

  int64_t lowest(int64_t row) const;
  int64_t highest(int64_t row) const { return lowest(row) - lo + hi; }
  /// How many rows can be computed from the operand's first `rows`.
  int64_t rows_from(int64_t rows) const;
};

struct Sweep {
  struct Read {
    int buffer;
    int axis = -1;  ///< Of the buffer. None if the load does not follow the rows.
    RowReach reach;
  };

  std::string axis;  ///< Of the kernel.
  int64_t rows = 0;
  int stored_axis = -1;     ///< Of the result. None if the rows are those of a reduction, and so add to a sum.
  std::vector<Read> reads;  ///< Every load but those of weights.

  bool sums() const { return stored_axis < 0; }
};

/// Outermost first. None if the kernel must run in one piece.
std::vector<Sweep> sweeps_of(const Kernel& kernel, const Program& program);

}  // namespace ingot
