#include <llvm/Support/FileSystem.h>

#include "driver/npy.h"
#include "driver/npz.h"
#include "frontend/archive.h"
#include "frontend/open_file.h"
#include "ir/limits.h"

namespace ingot {
namespace {

namespace fs = llvm::sys::fs;

NamedTensor parse_array(const ZipEntry& entry) {
  llvm::StringRef name = entry.name;
  name.consume_back(".npy");
  try {
    return {name.str(), parse_npy(entry.bytes)};
  } catch (const Error& error) {
    fail("array '", name, "': ", error.what());
  }
}

/// Names and paths may both hold `=`, so they are parted where a file follows.
std::pair<std::string, std::string> name_and_path(const std::string& source) {
  for (size_t at = source.find('='); at != std::string::npos && !fs::exists(source); at = source.find('=', at + 1)) {
    if (fs::exists(source.substr(at + 1))) return {source.substr(0, at), source.substr(at + 1)};
  }
  return {"", source};
}

}  // namespace

std::vector<NamedTensor> read_npz(const std::string& path) {
  const std::unique_ptr<llvm::MemoryBuffer> file = frontend::open_file(path);
  const llvm::StringRef bytes = file->getBuffer();
  try {
    if (bytes.substr(1).starts_with("NUMPY")) return {{"arr_0", parse_npy(bytes)}};
    require(bytes.starts_with("PK"),
            "it is not an .npz file, nor an .npy file; write one with numpy.savez or numpy.save");
    std::vector<NamedTensor> arrays;
    for (const ZipEntry& entry : unzip(bytes, kMaxFileBytes)) arrays.push_back(parse_array(entry));
    return arrays;
  } catch (const Error& error) {
    fail(path, ": ", error.what());
  }
}

std::vector<NamedTensor> read_npz(const std::vector<std::string>& sources) {
  std::vector<NamedTensor> all;
  size_t positions = 0;
  for (const std::string& source : sources) {
    const auto [name, path] = name_and_path(source);
    std::vector<NamedTensor> arrays = read_npz(path);
    require(name.empty() || arrays.size() == 1, path, " holds ", arrays.size(), " arrays, so it cannot be named ",
            name);
    const size_t first = positions;
    for (NamedTensor& array : arrays) {
      llvm::StringRef number = array.name;
      if (size_t position = 0; name.empty() && number.consume_front("arr_") && !number.getAsInteger(10, position)) {
        if (first > 0) array.name = cat("arr_", first + position);
        ++positions;
      }
      all.push_back({name.empty() ? array.name : name, array.tensor});
    }
  }
  return all;
}

}  // namespace ingot
