// What a build system needs to know of a compile.
#pragma once

#include "codegen/emit.h"

namespace ingot {

/// For --depfile: a Make rule by which the header depends on the compiler, and on every file that it has read. The
/// header is the first output and stands for all, because Ninja refuses a rule for one that it was not told of.
std::string print_depfile(const std::vector<std::string>& outputs);

/// For --dry-run: JSON with the files' names, and how to build them.
std::string print_dry_run(const std::vector<SourceFile>& files, const EmitOptions& options);

}  // namespace ingot
