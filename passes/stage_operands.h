// A pass; pipeline.cpp says what it does.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

void stage_operands(Program& program, const PipelineOptions& options);

/// The inputs that serve a convolution as its filters. That pass can lay them out as it likes.
std::set<int> filters_among_inputs(const Program& program, const PipelineOptions& options);

}  // namespace ingot
