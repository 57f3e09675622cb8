// The IR's text is plain ASCII, which hides a name in another script from the person who chose it.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace ingot {

/// Undoes the escapes of `quote` that spell printable characters beyond ASCII. The others stay.
std::string readable(llvm::StringRef text);

}  // namespace ingot
