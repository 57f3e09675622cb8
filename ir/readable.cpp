#include "ir/readable.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/Unicode.h>

#include "ir/error.h"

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

/// Gives `escape` each character that is not printable, and each byte that is part of no character.
std::string with_escapes(llvm::StringRef text, llvm::function_ref<std::string(llvm::StringRef)> escape) {
  std::string shown;
  while (!text.empty()) {
    const bool is_whole = llvm::isLegalUTF8Sequence(text.bytes_begin(), text.bytes_end()) != 0;
    const llvm::StringRef next = text.take_front(is_whole ? llvm::getNumBytesForUTF8(text[0]) : 1);
    const bool stays = next == "\n" || next == "\t" || llvm::sys::unicode::columnWidthUTF8(next) >= 0;
    shown += stays ? next.str() : escape(next);
    text = text.drop_front(next.size());
  }
  return shown;
}

std::string in_hexadecimal(llvm::StringRef bytes, const char* lead) {
  return join(bytes, "", [&](const char& byte) { return lead + llvm::toHex(llvm::StringRef(&byte, 1)); });
}

}  // namespace

std::string printable(llvm::StringRef text) {
  return with_escapes(text, [](llvm::StringRef bytes) { return in_hexadecimal(bytes, "\\"); });
}

std::string readable(llvm::StringRef text) {
  std::string shown;
  while (!text.empty()) {
    const std::string bytes = escaped_bytes(text);
    const llvm::StringRef written = text.take_front(bytes.empty() ? 1 : kEscapeLength * bytes.size());
    shown += !bytes.empty() && llvm::sys::unicode::columnWidthUTF8(bytes) >= 0 ? llvm::StringRef(bytes) : written;
    text = text.drop_front(written.size());
  }
  return printable(shown);
}

std::string printable_json(llvm::StringRef json) {
  return with_escapes(json, [](llvm::StringRef character) {
    llvm::SmallVector<llvm::UTF16> units;
    llvm::convertUTF8ToUTF16String(character, units);
    return join(units, "", [](llvm::UTF16 unit) { return cat("\\u", llvm::format_hex_no_prefix(unit, 4)); });
  });
}

std::string shell_word(llvm::StringRef word) {
  const auto is_plain = [](char c) { return llvm::isAlnum(c) || llvm::StringRef("-+_.,:/=").contains(c); };
  if (!word.empty() && llvm::all_of(word, is_plain)) return word.str();
  if (word.find_first_of("'\\\n\t") == llvm::StringRef::npos && printable(word) == word) return cat("'", word, "'");
  const auto spelled = [&](const char& c) { return is_plain(c) ? std::string(1, c) : in_hexadecimal({&c, 1}, "\\x"); };
  return cat("$'", join(word, "", spelled), "'");
}

}  // namespace ingot
