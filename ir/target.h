// What the compiler knows of the processors that it emits for.
#pragma once

#include <string>
#include <vector>

#include "ir/error.h"

namespace ingot {

struct Target {
  std::string name;
  int lanes;                       ///< Floats in the widest vector.
  int registers;                   ///< Vector registers.
  bool masked;                     ///< Whether part of a vector loads as fast as a whole one.
  std::vector<std::string> flags;  ///< What GCC and Clang need to use its instructions.
};

/// `native` gives the best target that this processor runs. An unknown name throws an Error that lists the known ones.
const Target& target_named(llvm::StringRef name);
/// Whether this processor has the target's instructions.
bool runs_here(const Target& target);

}  // namespace ingot
