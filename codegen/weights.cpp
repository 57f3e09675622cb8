// Weights are string literals, which compilers read many times as fast as lists of numbers.
#include "codegen/code.h"
#include "codegen/files.h"

namespace ingot {
namespace {

constexpr size_t kBytesPerLine = 2048;

std::string in_section(const std::string& section) {
  return section.empty() ? "" : cat("__attribute__((section(", c_string(section), "))) ");
}

void write_lines(llvm::raw_ostream& out, llvm::StringRef bytes) {
  for (size_t start = 0; start == 0 || start < bytes.size(); start += kBytesPerLine)
    out << "\n  " << c_string(bytes.substr(start, kBytesPerLine));
}

// Each tensor comes with its offset.
void define_joined(llvm::raw_ostream& out, const std::string& name,
                   const std::vector<std::pair<int64_t, Tensor>>& parts) {
  out << "\nconst unsigned char " << name << "[] =\n  \"\"";
  int64_t end = 0;
  for (const auto& [offset, data] : parts) {
    if (offset > end) write_lines(out, std::string(offset - end, '\0'));
    out << "\n  // At " << offset << ": " << data.type();
    write_lines(out, data.bytes());
    end = offset + std::ssize(data.bytes());
  }
  out << ";\n";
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
  write_lines(out, bytes);
  out << ";\n";
}

std::string Interface::weight_declarations() const {
  if (options_.target.is_gpu()) return cat("extern const unsigned char ", options_.name, "_weights[];\n");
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
  if (options_.target.is_gpu()) {
    std::vector<std::pair<int64_t, Tensor>> parts;
    for (const auto& [id, offset] : weight_offsets_) parts.emplace_back(offset, program_.buffers[id].data);
    return {options_.name + "_weights.cpp", text,
            [parts, name = options_.name + "_weights"](llvm::raw_ostream& out) { define_joined(out, name, parts); }};
  }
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
