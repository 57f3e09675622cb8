// How Ingot refuses: one exception whose message is written for the user.
#pragma once

#include <llvm/Support/raw_ostream.h>

#include <stdexcept>
#include <string>

namespace ingot {

class Error : public std::runtime_error {
 public:
  explicit Error(std::string message) : runtime_error(without_zeros(std::move(message))) {}

 private:
  /// A name may hold one, at which `what()` would end.
  static std::string without_zeros(std::string text) {
    for (size_t at = 0; (at = text.find('\0', at)) != std::string::npos;) text.replace(at, 1, "\\00");
    return text;
  }
};

/// The parts, printed one after another.
template <class... Parts>
std::string cat(const Parts&... parts) {
  std::string text;
  llvm::raw_string_ostream out(text);
  (out << ... << parts);
  return text;
}

/// Each item, as `show` gives it, with the separator in between.
template <class Range, class Show>
std::string join(const Range& items, llvm::StringRef separator, Show show) {
  std::string text;
  llvm::StringRef before;
  for (const auto& item : items) {
    text += cat(before, show(item));
    before = separator;
  }
  return text;
}

template <class Range>
std::string join(const Range& items, llvm::StringRef separator = ", ") {
  return join(items, separator, [](const auto& item) { return cat(item); });
}

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Error(cat(parts...));
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

}  // namespace ingot
