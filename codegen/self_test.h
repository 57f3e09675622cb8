// A known input and its answer, as source that checks a build where it runs.
#pragma once

#include "codegen/emit.h"

namespace ingot {

/// Each tensor has one more leading axis, with an entry for each call after the reset.
struct KnownAnswer {
  int64_t steps;
  std::vector<Tensor> inputs, outputs;
  std::vector<double> allowed_errors;  ///< Of each output of floats.
};

/// Gives NAME_self_test.h and NAME_self_test.cpp, with NAME_SELF_TEST_BYTES and `int NAME_self_test(void* memory)`.
std::vector<SourceFile> emit_self_test(const Program& program, const EmitOptions& options, const KnownAnswer& known);

}  // namespace ingot
