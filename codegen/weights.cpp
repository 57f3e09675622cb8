// Weights are string literals, which compilers read many times as fast as lists of numbers.
#include "codegen/code.h"
#include "codegen/files.h"

namespace ingot {
namespace {

constexpr size_t kBytesPerLine = 2048;

std::string in_section(const std::string& section) {
  return section.empty() ? "" : cat("__attribute__((section(", c_string(section), "))) ");
}

}  // namespace

void define_bytes(llvm::raw_ostream& out, const std::string& name, const Tensor& data, const EmitOptions& options) {
  const Target& target = options.target;
  const llvm::StringRef bytes = data.bytes();
  const bool fills_line = !target.is_microcontroller() && std::ssize(bytes) >= target.alignment();
  const int64_t alignment =
      fills_line ? target.alignment() : target.alignment_of(size_of(data.dtype()), size_of(data.dtype()));
  out << "\n// " << data.type() << "\nalignas(" << alignment << ") " << in_section(options.firmware.weights_section)
      << "const unsigned char " << name << "[] =";
  for (size_t start = 0; start == 0 || start < bytes.size(); start += kBytesPerLine)
    out << "\n  " << c_string(bytes.substr(start, kBytesPerLine));
  out << ";\n";
}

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
  return {options_.name + "_weights.cpp", text, [arrays, options = options_](llvm::raw_ostream& out) {
            for (const NamedTensor& array : arrays) define_bytes(out, array.name, array.tensor, options);
          }};
}

std::string Interface::arena_array() const {
  return cat("unsigned char ", options_.name, "_arena[", constant("ARENA_BYTES"),
             program_.arena_bytes == 0 ? " + 1]" : "]");
}

SourceFile Interface::arena_definition() const {
  return {options_.name + "_arena.cpp",
          cat(banner(), "#include \"", options_.name, ".h\"\n\nalignas(", constant("ARENA_ALIGNMENT"), ") ",
              in_section(options_.firmware.arena_section), arena_array(), ";\n")};
}

}  // namespace ingot
