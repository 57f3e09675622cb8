// Weights are string literals, which compilers read many times as fast as lists of numbers.
#include <llvm/ADT/StringExtras.h>

#include "codegen/files.h"

namespace ingot {
namespace {

constexpr size_t kBytesPerLine = 2048;

std::string literal(llvm::StringRef bytes) {
  std::string text = "\n  \"";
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
  return text + '"';
}

void define(llvm::raw_ostream& out, const std::string& name, const Tensor& data, const Target& target) {
  const llvm::StringRef bytes = data.bytes();
  const bool fills_line = !target.is_microcontroller() && std::ssize(bytes) >= target.alignment();
  const int64_t alignment =
      fills_line ? target.alignment() : target.alignment_of(size_of(data.dtype()), size_of(data.dtype()));
  out << "\n// " << data.type() << "\nalignas(" << alignment << ") const unsigned char " << name << "[] =";
  for (size_t start = 0; start == 0 || start < bytes.size(); start += kBytesPerLine)
    out << literal(bytes.substr(start, kBytesPerLine));
  out << ";\n";
}

}  // namespace

std::string Interface::weight_declarations() const {
  std::string text;
  for (const auto& [id, number] : weights_) text += cat("extern const unsigned char ", weight(id), "[];\n");
  return text;
}

SourceFile Interface::weight_definitions() const {
  const std::string text = cat(banner(), R"(
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The weights are little-endian."
#endif

)",
                               weight_declarations());
  std::vector<NamedTensor> arrays;
  for (const auto& [id, number] : weights_) arrays.push_back({weight(id), program_.buffers[id].data});
  return {options_.name + "_weights.cpp", text, [arrays, target = options_.target](llvm::raw_ostream& out) {
            for (const NamedTensor& array : arrays) define(out, array.name, array.tensor, target);
          }};
}

}  // namespace ingot
