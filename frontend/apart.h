// Keeps a library that cannot be trusted with damaged files from taking Ingot down.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <string>

namespace ingot::frontend {

/// Runs `work` in a copy of this process, and hands on its result or its Error. Gives nothing if it crashes, or takes
/// more than `seconds` of the processor's time.
std::optional<std::string> run_apart(llvm::function_ref<std::string()> work, int seconds);

}  // namespace ingot::frontend
