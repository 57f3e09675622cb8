// How a model's names, which may be any bytes, are shown to people.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace ingot {

/// Escapes, as `quote` does, all that a terminal would obey or could not show, but for tabs and line feeds.
std::string printable(llvm::StringRef text);
/// As `printable`, and undoes the escapes of `quote` that spell printable characters beyond ASCII.
std::string readable(llvm::StringRef text);
/// The same JSON, with what is not printable escaped.
std::string printable_json(llvm::StringRef json);
/// What a shell takes for this one word, and runs nothing of. Plain ones stay as they are.
std::string shell_word(llvm::StringRef word);

}  // namespace ingot
