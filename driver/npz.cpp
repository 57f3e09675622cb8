#include "driver/npz.h"

#include "driver/files.h"
#include "driver/npy.h"
#include "driver/utf8.h"
#include "frontend/archive.h"

namespace ingot {
namespace {

constexpr int64_t kMaxUnpackedBytes = int64_t{16} << 30;

NamedTensor parse_array(const ZipEntry& entry) {
  llvm::StringRef name = entry.name;
  name.consume_back(".npy");
  try {
    return {name.str(), parse_npy(entry.bytes)};
  } catch (const Error& error) {
    fail("array '", name, "': ", error.what());
  }
}

}  // namespace

std::vector<NamedTensor> read_npz(const std::string& path) {
  const std::string bytes = read_file(path);
  try {
    require(bytes.starts_with("PK"), "it is not an .npz file; write one with numpy.savez");
    std::vector<NamedTensor> arrays;
    for (const ZipEntry& entry : unzip(bytes, kMaxUnpackedBytes)) arrays.push_back(parse_array(entry));
    return arrays;
  } catch (const Error& error) {
    fail(path, ": ", error.what());
  }
}

void write_npz(const std::string& path, const std::vector<NamedTensor>& arrays) {
  std::vector<ZipEntry> entries;
  for (const NamedTensor& array : arrays) entries.push_back({to_utf8(array.name) + ".npy", print_npy(array.tensor)});
  write_file(path, zip_up(entries));
}

}  // namespace ingot
