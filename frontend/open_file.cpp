#include "frontend/open_file.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "frontend/onnx/decode.h"
#include "ir/limits.h"

namespace ingot::frontend {

std::set<std::string>& files_read() {
  thread_local std::set<std::string> paths;
  return paths;
}

std::unique_ptr<llvm::MemoryBuffer> open_any_file(const std::string& path) {
  require(!llvm::sys::fs::is_directory(path), path, ": this is a folder, not a file");
  if (llvm::sys::fs::file_status status; !llvm::sys::fs::status(path, status)) {
    require(status.type() != llvm::sys::fs::file_type::character_file, path, ": this is a device, not a file");
    require(status.getSize() <= kMaxFileBytes, path, ": the file is past the limit of 16 GiB");
    const bool is_message =
        Names{".onnx", ".nntxt", ".protobuf", ".prototxt"}.contains(llvm::sys::path::extension(path).lower());
    require(!is_message || status.getSize() < kMaxMessageBytes, path,
            ": the file is past the limit of 2 GiB for its format; larger weights belong in external data");
  }
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) fail(path, ": cannot read the file: ", file.getError().message());
  return std::move(*file);
}

std::unique_ptr<llvm::MemoryBuffer> open_file(const std::string& path) {
  std::unique_ptr<llvm::MemoryBuffer> file = open_any_file(path);
  require(file->getBufferSize() > 0, path, ": the file is empty");
  require(!is_lfs_pointer(file->getBuffer()), path,
          ": this is a Git LFS pointer, not the file itself; fetch it with `git lfs pull`");
  files_read().insert(path);
  return file;
}

}  // namespace ingot::frontend
