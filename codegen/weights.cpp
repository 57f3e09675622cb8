// Weights are string literals, which compilers read many times as fast as lists of numbers.
#include <llvm/ADT/StringExtras.h>

#include <numeric>

#include "codegen/files.h"

namespace ingot {
namespace {

constexpr size_t kBytesPerLine = 2048;

void append_literal(llvm::StringRef bytes, std::string& text) {
  text += "\n  \"";
  for (size_t k = 0; k < bytes.size(); ++k) {
    const auto byte = static_cast<unsigned char>(bytes[k]);
    // A question mark might start a trigraph.
    if (llvm::isPrint(bytes[k]) && byte != '"' && byte != '\\' && byte != '?') {
      text += bytes[k];
      continue;
    }
    const bool full = k + 1 < bytes.size() && llvm::isDigit(bytes[k + 1]);
    text += '\\';
    for (int shift = 6; shift >= 0; shift -= 3) {
      if (full || shift == 0 || byte >> shift != 0) text += static_cast<char>('0' + (byte >> shift & 7));
    }
  }
  text += '"';
}

}  // namespace

std::string Interface::weight_declarations() const {
  std::string text;
  for (const auto& [id, number] : weights_) text += cat("extern const unsigned char ", weight(id), "[];\n");
  return text;
}

std::string Interface::weight_definitions() const {
  std::string text = cat(banner(), R"(
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The weights are little-endian."
#endif

)",
                         weight_declarations());
  text.reserve(4 * program_.weight_bytes() + text.size() + 256 * weights_.size());
  for (const auto& [id, number] : weights_) {
    const Buffer& buffer = program_.buffers[id];
    const int64_t alignment = buffer.bytes() >= kArenaAlignment ? kArenaAlignment : size_of(buffer.type.dtype);
    text += cat("\n// ", buffer.type, "\nalignas(", alignment, ") const unsigned char ", weight(id), "[] =");
    for (size_t start = 0; start < buffer.data.bytes().size(); start += kBytesPerLine) {
      append_literal(buffer.data.bytes().substr(start, kBytesPerLine), text);
    }
    text += ";\n";
  }
  return text;
}

}  // namespace ingot
