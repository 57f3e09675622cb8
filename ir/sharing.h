// How a processor's threads share a kernel's work. They run the loops that one thread would, each over a part.
#pragma once

#include "ir/kernel.h"

namespace ingot {

struct Sharing {
  int threads = 1;
  /// How many of the outermost loops are cut. Those of a kernel with stages are its blocks: all, or none.
  size_t depth = 0;
  /// The fewest points of those loops that are worth handing to a thread.
  int64_t grain = 1;
  /// The elements of scratch that each thread has for its blocks.
  int64_t scratch = 0;
};

/// The loops that are cut. An extent includes what a last vector reaches past a run-time size.
std::vector<Axis> shared_axes(const Kernel& kernel);

std::string print_sharing(const Kernel& kernel);

}  // namespace ingot
