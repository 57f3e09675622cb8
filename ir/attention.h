// Sums of products and attention, as they appear among a kernel's terms.
#pragma once

#include "ir/kernel.h"

namespace ingot {

/// The term `sum` adds up `left` times `right`.
struct Dot {
  int sum = -1, left = -1, right = -1;

  Dot swapped() const { return {sum, right, left}; }
};

std::optional<Dot> dot_at(const Kernel& kernel, int term);

/// An anchor that weighs values by the softmax of scores. Each number is a term.
struct Attention {
  Dot match;  ///< Of a query, on the left, and a key.
  int score;  ///< What scales, caps, biases and masks make of that.
  Dot mix;    ///< Of weights, on the left, and values. Its axes count the keys.
  /// A row of weights that would be NaN is 0, as PyTorch has it for a query that may see no key.
  bool zeroes_nan;
  int exponential, largest, total;  ///< The steps of the softmax. The last two are reductions.
};

/// Goes by the operations alone. `fuse-attention` has checked that the softmax runs over the very scores that it
/// weighs, and nothing else puts a reduction inside a contraction.
std::optional<Attention> attention_in(const Kernel& kernel);

}  // namespace ingot
