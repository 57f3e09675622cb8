#include <llvm/ADT/StringExtras.h>

#include "driver/files.h"
#include "driver/npy.h"
#include "driver/npz.h"
#include "driver/utf8.h"
#include "frontend/archive.h"

namespace ingot {
namespace {

/// A member's name ends at a zero, and `..` would lead whoever unpacks the file out of their folder.
std::string member_name(const std::string& name) {
  const std::string whole = join(llvm::split(to_utf8(name), '\0'), "\uFFFD");
  return join(llvm::split(whole, '/'), "/", [](llvm::StringRef part) { return part == ".." ? "__" : part; });
}

}  // namespace

void write_npz(const std::string& path, const std::vector<NamedTensor>& arrays) {
  if (path.ends_with(".npy")) {
    require(arrays.size() == 1, path, " can hold one array, but there are ", arrays.size(), "; name an .npz file");
    return replace_file(path, print_npy(arrays[0].tensor));
  }
  std::vector<ZipEntry> entries;
  std::map<std::string, std::string> names;  // By the member's.
  for (const NamedTensor& array : arrays) {
    std::string member = member_name(array.name);
    while (names.try_emplace(member, array.name).first->second != array.name) member += '_';
    entries.push_back({member + ".npy", print_npy(array.tensor)});
  }
  replace_file(path, zip_up(entries));
}

}  // namespace ingot
