#include "driver/dumps.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include "driver/files.h"

namespace ingot {
namespace {

constexpr llvm::StringLiteral kListing = ".ingot-dumps";

void remove_earlier_dumps(const std::string& folder) {
  if (!llvm::sys::fs::exists(path_in(folder, kListing))) return;
  const std::string listing = read_file(path_in(folder, kListing));
  for (llvm::StringRef name : llvm::split(listing, '\n')) {
    if (name.empty() || name.contains('/')) continue;
    const std::error_code error = llvm::sys::fs::remove(path_in(folder, name));
    require(!error, "cannot remove the earlier dump ", path_in(folder, name), ": ", error.message());
  }
}

}  // namespace

void DumpWriter::operator()(const std::string& file_name, const std::string& text) {
  if (listing_.empty()) {
    make_folder(folder_);
    remove_earlier_dumps(folder_);
  }
  listing_ += file_name + '\n';
  write_file(path_in(folder_, kListing), listing_);
  write_file(path_in(folder_, file_name), text);
}

}  // namespace ingot
