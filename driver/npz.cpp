#include "driver/npz.h"

#include <archive.h>
#include <archive_entry.h>
#include <llvm/ADT/ScopeExit.h>

#include <clocale>

#include "driver/files.h"
#include "driver/npy.h"
#include "driver/utf8.h"

namespace ingot {
namespace {

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

/// libarchive takes and gives names in the thread's locale. It is UTF-8 for as long as the result lives.
auto use_utf8_names() {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return llvm::make_scope_exit([earlier = uselocale(utf8)] { uselocale(earlier); });
}

void check(const Archive& zip, la_ssize_t result) {
  if (result >= 0) return;
  const char* reason = archive_error_string(zip.get());
  fail("the archive is damaged", reason != nullptr ? cat(" (", llvm::StringRef(reason).trim(), ")") : "");
}

std::string read_entry(const Archive& zip) {
  std::string bytes;
  char block[1 << 16];
  while (const la_ssize_t count = archive_read_data(zip.get(), block, sizeof block)) {
    check(zip, count);
    bytes.append(block, count);
  }
  return bytes;
}

NamedTensor read_array(const Archive& zip, llvm::StringRef name) {
  name.consume_back(".npy");
  try {
    return {name.str(), parse_npy(read_entry(zip))};
  } catch (const Error& error) {
    fail("array '", name, "': ", error.what());
  }
}

std::vector<NamedTensor> parse_npz(llvm::StringRef bytes) {
  require(bytes.starts_with("PK"), "it is not an .npz file; write one with numpy.savez");
  const auto locale = use_utf8_names();
  const Archive zip(archive_read_new(), archive_free);
  archive_read_support_format_zip(zip.get());
  check(zip, archive_read_open_memory(zip.get(), bytes.data(), bytes.size()));
  std::vector<NamedTensor> arrays;
  archive_entry* entry = nullptr;
  for (int result; (result = archive_read_next_header(zip.get(), &entry)) != ARCHIVE_EOF;) {
    check(zip, result);
    const char* name = archive_entry_pathname(entry);
    arrays.push_back(read_array(zip, name != nullptr ? name : ""));
  }
  return arrays;
}

la_ssize_t append_to_string(archive* /*zip*/, void* text, const void* bytes, size_t count) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), count);
  return static_cast<la_ssize_t>(count);
}

void write_array(const Archive& zip, const NamedTensor& array) {
  const std::string bytes = print_npy(array.tensor);
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(entry.get(), (to_utf8(array.name) + ".npy").c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(bytes.size()));
  check(zip, archive_write_header(zip.get(), entry.get()));
  check(zip, archive_write_data(zip.get(), bytes.data(), bytes.size()));
}

}  // namespace

std::vector<NamedTensor> read_npz(const std::string& path) {
  const std::string bytes = read_file(path);
  try {
    return parse_npz(bytes);
  } catch (const Error& error) {
    fail(path, ": ", error.what());
  }
}

void write_npz(const std::string& path, const std::vector<NamedTensor>& arrays) {
  const auto locale = use_utf8_names();
  std::string bytes;
  const Archive zip(archive_write_new(), archive_free);
  check(zip, archive_write_set_format_zip(zip.get()));
  check(zip, archive_write_zip_set_compression_store(zip.get()));
  check(zip, archive_write_set_bytes_per_block(zip.get(), 0));  // No padding after the end.
  check(zip, archive_write_open(zip.get(), &bytes, nullptr, append_to_string, nullptr));
  for (const NamedTensor& array : arrays) write_array(zip, array);
  check(zip, archive_write_close(zip.get()));
  write_file(path, bytes);
}

}  // namespace ingot
