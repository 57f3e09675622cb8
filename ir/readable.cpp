#include "ir/readable.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Unicode.h>

namespace ingot {
namespace {

constexpr size_t kEscapeLength = 3;

/// What the escapes at the start stand for, up to the first that is ASCII.
std::string escaped_bytes(llvm::StringRef text) {
  std::string bytes;
  for (uint8_t byte = 0; text.size() >= kEscapeLength && text[0] == '\\'; text = text.drop_front(kEscapeLength)) {
    if (!llvm::tryGetHexFromNibbles(text[1], text[2], byte) || llvm::isASCII(static_cast<char>(byte))) break;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace

std::string readable(llvm::StringRef text) {
  std::string shown;
  while (!text.empty()) {
    const std::string bytes = escaped_bytes(text);
    const llvm::StringRef written = text.take_front(bytes.empty() ? 1 : kEscapeLength * bytes.size());
    shown += !bytes.empty() && llvm::sys::unicode::columnWidthUTF8(bytes) >= 0 ? llvm::StringRef(bytes) : written;
    text = text.drop_front(written.size());
  }
  return shown;
}

}  // namespace ingot
