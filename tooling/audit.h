// Follows every call of a compiled program, into the standard library too, in search of what firmware cannot have.
#pragma once

#include <llvm/IR/Module.h>

#include <set>

namespace ingot::tooling {

/// One line for each breach, under the file and line in `folder` that lead to it. The modules have debug information.
/// `allowed` names more outside functions, and mutable globals.
std::vector<std::string> audit(const std::vector<std::unique_ptr<llvm::Module>>& modules, llvm::StringRef folder,
                               const std::set<llvm::StringRef>& allowed);

}  // namespace ingot::tooling
