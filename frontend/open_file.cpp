#include "frontend/open_file.h"

#include <llvm/Support/FileSystem.h>

#include "frontend/onnx/decode.h"

namespace ingot::frontend {

std::set<std::string>& files_read() {
  thread_local std::set<std::string> paths;
  return paths;
}

std::unique_ptr<llvm::MemoryBuffer> open_file(const std::string& path) {
  require(!llvm::sys::fs::is_directory(path), path, ": this is a folder, not a file");
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) fail(path, ": cannot read the file: ", file.getError().message());
  require((*file)->getBufferSize() > 0, path, ": the file is empty");
  require(!is_lfs_pointer((*file)->getBuffer()), path,
          ": this is a Git LFS pointer, not the file itself; fetch it with `git lfs pull`");
  files_read().insert(path);
  return std::move(*file);
}

}  // namespace ingot::frontend
