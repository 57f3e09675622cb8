// Files that the user names, with errors that name them.
#pragma once

#include <llvm/Support/MemoryBuffer.h>

#include <set>

#include "ir/error.h"

namespace ingot::frontend {

/// The files that models and operators have been read from on this thread. Whatever opens one adds it.
std::set<std::string>& files_read();

/// Refuses a folder, a device and a file past the limit of size.
std::unique_ptr<llvm::MemoryBuffer> open_any_file(const std::string& path);
/// Also refuses an empty file and a Git LFS pointer, and adds to `files_read`.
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
