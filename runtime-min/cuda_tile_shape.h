// How a block of GPU threads lays out a tile of a matrix product. The compiler plans with this too.
#pragma once

#include "runtime-min/core.h"

namespace ingot::rt {

/// TileShape: `rows` by `columns` sums, which advance by `depth` products in each step.
struct TileShape {
  static constexpr int kWarps = 8;

  int rows, columns, depth;
  int warp_rows, warp_columns;  // One warp's part. If that leaves warps over, they take slices of each step.
  int stages;                   // Steps whose factors are in shared memory at once.
  bool left_along_depth, right_along_depth;  // Whether a factor's neighbours in memory are those of one sum.
  int element_bytes;
  bool for_tensor_cores;

  INGOT_INLINE constexpr int slices() const { return kWarps / (rows / warp_rows * (columns / warp_columns)); }

  // The padding puts what a warp reads at once into different banks.
  INGOT_INLINE constexpr int pitch(int lines, bool along_depth) const {
    return along_depth ? depth + 16 / element_bytes : lines + (for_tensor_cores ? 8 : 0);
  }
  INGOT_INLINE constexpr int panel_bytes(int lines, bool along_depth) const {
    return ((along_depth ? lines : depth) * pitch(lines, along_depth) * element_bytes + 31) / 32 * 32;
  }
  INGOT_INLINE constexpr int stage_bytes() const {
    return panel_bytes(rows, left_along_depth) + panel_bytes(columns, right_along_depth);
  }

  // The sums then take the stages' place, on their way to the epilogue. The largest tiles go in two bands of rows.
  INGOT_INLINE constexpr int band_rows() const { return warp_rows * warp_columns > 1024 ? rows / 2 : rows; }
  INGOT_INLINE constexpr int sum_pitch() const { return columns + 4; }
  INGOT_INLINE constexpr int band_bytes() const { return slices() * band_rows() * sum_pitch() * 4; }
  INGOT_INLINE constexpr int bytes() const {
    return stages * stage_bytes() > band_bytes() ? stages * stage_bytes() : band_bytes();
  }

  // Attention keeps a tile of scores beside that, as the weights of its values.
  INGOT_INLINE constexpr int weight_bytes() const { return rows * sum_pitch() * 4; }
};

}  // namespace ingot::rt
