// The passes for factors of fewer than 32 bits. pipeline.cpp says what each does.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

void round_factors(Program& program, const PipelineOptions& options);
void halve_weights(Program& program, const PipelineOptions& options);
void digit_products(Program& program, const PipelineOptions& options);
void word_operands(Program& program, const PipelineOptions& options);

}  // namespace ingot
