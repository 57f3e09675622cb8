// What happens when SIGINT, SIGTERM, SIGHUP or SIGPIPE ends the program.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <set>
#include <string>

namespace ingot {

/// Before the program ends by such a signal, it is passed on to the children, and the folders are removed.
struct Leftovers {
  std::set<std::string> folders;
  std::set<int> children;
};

/// A signal that comes during `action` waits for its end. So it must be brief, and must not call this again.
void uninterrupted(llvm::function_ref<void(Leftovers&)> action);

}  // namespace ingot
