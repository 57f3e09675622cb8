// A list of targets, such as `avx512,avx2`, is a target that needs no flags. Its output has a path for each.
#pragma once

#include "ir/target.h"

namespace ingot {

/// One name, or several x86 targets with commas between them, in any order.
Target parse_target(llvm::StringRef text);

inline bool is_list(const Target& target) { return llvm::StringRef(target.name).contains(','); }

/// The targets of a list, best first, with the list's options. Any other target is its own only path.
std::vector<Target> paths_of(const Target& target);
/// Of a list, or of the list that this is a path of.
Target first_path(const Target& target);

}  // namespace ingot
