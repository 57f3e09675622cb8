// Quantized weights, recoded as unsigned fields of bytes with a zero point for each block of a sum.
#pragma once

#include "ir/program.h"

namespace ingot {

struct WeightCodes {
  /// How many consecutive blocks share their bytes. The first has the lowest bits.
  int64_t fields = 1;
  Tensor words;  ///< For each line, each group of blocks, and each four places in a block.
  Tensor zeros;  ///< For each line and block, in u8, and as far up as that block's field.
  /// If set, it is every block's, and there are no others.
  std::optional<int64_t> zero;

  int64_t bits() const { return 8 / fields; }
};

/// `steps` is a constant term that follows only the axes `lines` and `run`. Nothing if a block's span more than a byte.
std::optional<WeightCodes> code_weights(const Kernel& kernel, int steps, const std::vector<Axis>& lines,
                                        const Axis& run, int64_t block, const Program& program);

}  // namespace ingot
