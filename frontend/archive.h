// Zip archives in memory, which is what .npz and .nnp files are.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace ingot {

struct ZipEntry {
  std::string name;
  std::string bytes;
};

/// The entries whose names are `wanted`, by default all. Throws if they unpack to more than `limit` bytes together.
std::vector<ZipEntry> unzip(llvm::StringRef bytes, int64_t limit,
                            llvm::function_ref<bool(llvm::StringRef)> wanted = nullptr);
/// Stores the entries uncompressed.
std::string zip_up(const std::vector<ZipEntry>& entries);

}  // namespace ingot
