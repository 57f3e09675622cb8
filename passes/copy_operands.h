// What other passes need to know of the products that `copy-operands` serves.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

/// The loads that a contraction multiplies, unless it has a constant or anything but floats.
std::vector<int> factors_of(const Kernel& kernel, const Program& program);

/// The inputs that serve a convolution as its filters. That pass can lay them out as it likes.
std::set<int> filters_among_inputs(const Program& program, const PipelineOptions& options);

}  // namespace ingot
