#include "frontend/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <llvm/ADT/ScopeExit.h>

#include <clocale>
#include <memory>

#include "ir/error.h"
#include "ir/limits.h"

namespace ingot {
namespace {

constexpr size_t kMaxNameBytes = 65535;

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

/// libarchive takes and gives names in the thread's locale. It is UTF-8 for as long as the result lives.
auto use_utf8_names() {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return llvm::make_scope_exit([earlier = uselocale(utf8)] { uselocale(earlier); });
}

void check(const Archive& file, la_ssize_t result) {
  if (result >= 0) return;
  const char* reason = archive_error_string(file.get());
  fail("the archive is damaged", reason != nullptr ? cat(" (", llvm::StringRef(reason).trim(), ")") : "");
}

/// Stops once it has more than `most` bytes.
std::string read_entry(const Archive& file, int64_t most) {
  std::string bytes;
  char block[1 << 16];
  while (const la_ssize_t count = archive_read_data(file.get(), block, sizeof block)) {
    check(file, count);
    bytes.append(block, count);
    if (std::ssize(bytes) > most) break;
  }
  return bytes;
}

la_ssize_t append_to_string(archive* /*file*/, void* text, const void* bytes, size_t count) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), count);
  return static_cast<la_ssize_t>(count);
}

void write_entry(const Archive& file, const ZipEntry& entry) {
  // libarchive leaks on an empty name, and overruns a buffer on one that is too long for the format.
  require(!entry.name.empty() && entry.name.size() <= kMaxNameBytes, "a name in a zip archive has from 1 to ",
          kMaxNameBytes, " bytes, but '", entry.name.substr(0, 40), "' has ", entry.name.size());
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> header(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(header.get(), entry.name.c_str());
  archive_entry_set_mode(header.get(), AE_IFREG | 0644);
  archive_entry_set_size(header.get(), std::ssize(entry.bytes));
  check(file, archive_write_header(file.get(), header.get()));
  check(file, archive_write_data(file.get(), entry.bytes.data(), entry.bytes.size()));
}

}  // namespace

std::vector<ZipEntry> unzip(llvm::StringRef bytes, int64_t limit, llvm::function_ref<bool(llvm::StringRef)> wanted) {
  const auto locale = use_utf8_names();
  const Archive file(archive_read_new(), archive_free);
  archive_read_support_format_zip(file.get());
  check(file, archive_read_open_memory(file.get(), bytes.data(), bytes.size()));
  std::vector<ZipEntry> entries;
  int64_t room = limit;
  archive_entry* header = nullptr;
  for (int result; (result = archive_read_next_header(file.get(), &header)) != ARCHIVE_EOF;) {
    check(file, result);
    const char* path = archive_entry_pathname(header);
    const std::string name = path != nullptr ? path : "";
    if (wanted && !wanted(name)) continue;
    const auto check_size = [&](int64_t size) {
      require(size <= room, "with '", name, "', the archive unpacks to more than the limit of ", limit / kGibibyte,
              " GiB");
    };
    check_size(archive_entry_size(header));
    entries.push_back({name, read_entry(file, room)});
    check_size(std::ssize(entries.back().bytes));
    room -= std::ssize(entries.back().bytes);
  }
  return entries;
}

std::string zip_up(const std::vector<ZipEntry>& entries) {
  const auto locale = use_utf8_names();
  std::string bytes;
  const Archive file(archive_write_new(), archive_free);
  check(file, archive_write_set_format_zip(file.get()));
  check(file, archive_write_zip_set_compression_store(file.get()));
  check(file, archive_write_set_bytes_per_block(file.get(), 0));  // No padding after the end.
  check(file, archive_write_open(file.get(), &bytes, nullptr, append_to_string, nullptr));
  for (const ZipEntry& entry : entries) write_entry(file, entry);
  check(file, archive_write_close(file.get()));
  return bytes;
}

}  // namespace ingot
