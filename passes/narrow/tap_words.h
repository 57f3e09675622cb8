// A depthwise layer has no run of bytes to sum. Its words are put together from a column of its window, in a shuffle
// for each tap, and neighbouring pixels share them.
#pragma once

#include "passes/narrow/words.h"

namespace ingot {

/// The kernel is normalized, and `sums` are its products of integers.
std::optional<Words> in_tap_words(Kernel kernel, int sums, const Program& program);

}  // namespace ingot
