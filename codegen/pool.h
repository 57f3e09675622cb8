// What the output has for --threads, beside the kernels.
#pragma once

#include "codegen/files.h"

namespace ingot {

/// The part of NAME.h that declares the parallel-for.
std::string describe_threads(const Interface& interface);

/// NAME_pool.h and NAME_pool.cpp.
std::vector<SourceFile> emit_pool(const Interface& interface);

}  // namespace ingot
