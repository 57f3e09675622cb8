// Files that the user names, with errors that name them.
#pragma once

#include <llvm/Support/MemoryBuffer.h>

#include "ir/error.h"

namespace ingot::frontend {

/// Refuses a folder, an empty file and a Git LFS pointer.
std::unique_ptr<llvm::MemoryBuffer> open_file(const std::string& path);

template <class Read>
auto naming_file(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail(path, ": ", error.what());
  }
}

}  // namespace ingot::frontend
