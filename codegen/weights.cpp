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

int64_t array_alignment(const Tensor& data, const Target& target) {
  const bool fills_line = !target.is_microcontroller() && std::ssize(data.bytes()) >= target.alignment();
  return fills_line ? target.alignment() : target.alignment_of(size_of(data.dtype()), size_of(data.dtype()));
}

}  // namespace

void define_bytes(llvm::raw_ostream& out, const std::string& name, const Tensor& data, const EmitOptions& options) {
  out << "\n// " << data.type() << "\nalignas(" << array_alignment(data, options.target) << ") "
      << in_section(options.firmware.weights_section) << "const unsigned char " << name << "[] =";
  write_lines(out, data.bytes());
  out << ";\n";
}

size_t Interface::store(const Tensor& weight) {
  if (const auto same = of_earlier_paths_.find({weight.dtype(), weight.bytes()}); same != of_earlier_paths_.end())
    return same->second;
  const Target& target = options_.target;
  const int64_t alignment = target.is_gpu() ? target.alignment_of(std::ssize(weight.bytes()), size_of(weight.dtype()))
                                            : array_alignment(weight, target);
  stored_->push_back({cat(options_.name, "_weight_", stored_->size()),
                      ceil_div(stored_bytes(), alignment).constant() * alignment, weight});
  return stored_->size() - 1;
}

int64_t Interface::weight_bytes() const {
  int64_t total = 0;
  for (const Stored& each : *stored_) total += std::ssize(each.data.bytes());
  return total;
}

int64_t Interface::stored_bytes() const {
  return stored_->empty() ? 0 : stored_->back().offset + std::ssize(stored_->back().data.bytes());
}

std::vector<std::pair<int64_t, Tensor>> Interface::stored_parts() const {
  std::vector<std::pair<int64_t, Tensor>> parts;
  for (const Stored& each : *stored_) parts.emplace_back(each.offset, each.data);
  return parts;
}

std::string Interface::weight_declarations() const {
  if (options_.external_weights) return file_declaration();
  if (options_.target.is_gpu()) return cat("extern const unsigned char ", options_.name, "_weights[];\n");
  std::string text;
  for (const Stored& each : *stored_) text += cat("extern const unsigned char ", each.name, "[];\n");
  return text;
}

SourceFile Interface::weight_definitions() const {
  const std::string text = cat(banner(), R"(
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The weights are little-endian."
#endif

)",
                               options_.external_weights ? load_definition() : weight_declarations());
  if (options_.external_weights) return {options_.name + "_weights.cpp", text, start_definition()};
  const auto write = [stored = stored_, parts = stored_parts(), options = options_,
                      start = start_definition()](llvm::raw_ostream& out) {
    if (options.target.is_gpu()) {
      define_joined(out, options.name + "_weights", parts);
    } else {
      for (const Stored& each : *stored) define_bytes(out, each.name, each.data, options);
    }
    start(out);
  };
  return {options_.name + "_weights.cpp", text, write};
}

std::string Interface::arena_array() const {
  return cat("unsigned char ", options_.name, "_arena[", constant("ARENA_BYTES"), arena_bytes() == 0 ? " + 1]" : "]");
}

SourceFile Interface::arena_definition() const {
  return {options_.name + "_arena.cpp",
          cat(banner(), "#include \"", options_.name, ".h\"\n\nalignas(", constant("ARENA_ALIGNMENT"), ") ",
              in_section(options_.firmware.arena_section), arena_array(), ";\n")};
}

}  // namespace ingot
