// The file of --weights external, the function that loads it, and what the header says of both.
#include "codegen/weights_file.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/SHA256.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

#include "codegen/code.h"
#include "codegen/files.h"
#include "codegen/gradients.h"
#include "codegen/paths.h"
#include "embedded/loader.h"
#include "runtime-min/weights_file.h"

namespace ingot {
namespace {

using namespace weights_file;

size_t file_bytes(int64_t data_bytes) { return kDataAt + llvm::alignTo(data_bytes, kStripe); }

Program without_node_names(Program program) {
  for (Kernel* kernel : program.all_kernels()) kernel->sources.clear();
  return program;
}

std::shared_ptr<const Gradients> without_node_names(const std::shared_ptr<const Gradients>& given) {
  if (!given) return nullptr;
  Gradients gradients = *given;
  gradients.backward = without_node_names(gradients.backward);
  return std::make_shared<const Gradients>(std::move(gradients));
}

std::string fingerprint_of(const Program& program, EmitOptions options) {
  options.name = "model";
  options.options = options.model_hash = "";
  options.firmware = {};
  options.fingerprint = "none";
  options.gradients = without_node_names(options.gradients);
  std::vector<Path> paths = options.later_paths ? *options.later_paths : std::vector<Path>();
  for (Path& path : paths) path = {without_node_names(path.program), without_node_names(path.gradients)};
  options.later_paths = std::make_shared<const std::vector<Path>>(std::move(paths));
  llvm::SHA256 hash;
  // The first line has Ingot's version.
  for (const SourceFile& file : emit_cpp(without_node_names(program), options))
    hash.update(llvm::StringRef(file.text).split('\n').second);
  return llvm::toHex(hash.final(), /*LowerCase=*/true);
}

}  // namespace

std::string pack_weights_file(const std::vector<std::pair<int64_t, Tensor>>& parts, llvm::StringRef fingerprint,
                              llvm::StringRef model_hash) {
  using llvm::support::endian::write64le;
  std::string file(file_bytes(parts.empty() ? 0 : parts.back().first + std::ssize(parts.back().second.bytes())), '\0');
  for (const auto& [offset, data] : parts) std::ranges::copy(data.bytes(), file.data() + kDataAt + offset);
  std::ranges::copy(fingerprint, &file[kFingerprintAt]);
  std::ranges::copy(model_hash, &file[kModelAt]);
  write64le(file.data(), kMagic);
  write64le(&file[kVersionAt], kVersion);
  write64le(&file[kLengthAt], file.size());
  write64le(&file[kChecksumAt], llvm::xxHash64(llvm::StringRef(file).substr(kFingerprintAt)));
  return file;
}

EmitOptions with_fingerprint(const Program& program, EmitOptions options) {
  options.fingerprint = fingerprint_of(program, options);
  return options;
}

const SourceFile* weights_file_in(const std::vector<SourceFile>& files) {
  const auto found =
      llvm::find_if(files, [](const SourceFile& file) { return file.name.ends_with(kWeightsExtension); });
  return found == files.end() ? nullptr : &*found;
}

void require_loadable(llvm::StringRef other, const SourceFile& own) {
  const std::string model = cat(own);
  const Status status = check(other.data(), other.size(), &model[kFingerprintAt], model.size(), 1);
  require(status != UnknownFormat, "this is no weights file of version ", kVersion);
  require(status != ForOtherCode, "these weights are for other code: the graph, the sizes, the options or a value ",
          "that is folded into the code differs");
  require(status == Ok, "the file is damaged: its length or its checksum is wrong");
}

std::string Interface::weights_parameter() const {
  return options_.external_weights ? cat("const ", options_.name, "_weights* loaded, ") : "";
}

std::string Interface::load_signature() const {
  return cat("int ", options_.name, "_load(const ", options_.name,
             "_weights** loaded, const void* file, size_t bytes)");
}

std::string Interface::place_of(const Stored& weight) const {
  return options_.external_weights ? cat("loaded->bytes + ", kDataAt + weight.offset) : weight.name;
}

// The header leaves it incomplete, so that only NAME_load gives one. A build may have both sources in one unit.
std::string Interface::file_declaration() const {
  const std::string guard = constant("WEIGHTS_DEFINED");
  return cat("#ifndef ", guard, "\n#define ", guard, "\nstruct ", options_.name, "_weights {\n  unsigned char bytes[",
             constant("WEIGHT_FILE_BYTES"), "];\n};\n#endif\n");
}

std::string Interface::example_of_load() const {
  if (!options_.external_weights) return "";
  const std::string& name = options_.name;
  return cat("//   alignas(", constant("ARENA_ALIGNMENT"), ") static unsigned char file[",
             constant("WEIGHT_FILE_BYTES"), "];\n//   /* Read ", name, kWeightsExtension,
             " into that, or map it instead. */\n//   const ", name, "_weights* loaded = 0;\n//   if (", name,
             "_load(&loaded, file, sizeof file) != ", constant("OK"), ") return 1;\n");
}

std::string Interface::describe_load() const {
  const std::string& name = options_.name;
  Code code;
  const auto define = [&](const char* suffix, int status, const char* meaning) {
    code.line("#define ", constant(cat("WEIGHTS_", suffix)), " ", status, "  // ", meaning);
  };
  code.line("// The weights are in ", name, kWeightsExtension, ". Any file with this fingerprint fits this code.");
  code.line("#define ", constant("FINGERPRINT"), " \"", options_.fingerprint, "\"");
  code.line("#define ", constant("WEIGHT_FILE_BYTES"), " ", file_bytes(stored_bytes()));
  code.line("// Why a file is refused.");
  define("UNKNOWN_FORMAT", UnknownFormat, "It is no weights file, or one of another version.");
  define("FOR_OTHER_CODE", ForOtherCode, "The graph, the options or a value that is in the code differs.");
  define("DAMAGED", Damaged, "Its length or its checksum is wrong.");
  define("MISALIGNED", Misaligned, "It is not aligned as an arena is.");
  code.line(
      "\n// Checks a whole file in memory, and only if it passes sets `*loaded`. Nothing is copied, so keep that "
      "memory");
  code.line("// as it is while calls use it. Any number of threads may share it.");
  code.line("typedef struct ", name, "_weights ", name, "_weights;");
  code.line(load_signature(), ";");
  return code.text();
}

std::string Interface::load_definition() const {
  const std::string &name = options_.name, space = name + "_loader";
  const llvm::StringRef checker =
      llvm::StringRef(embedded::loader::weights_file_h).split("ingot::weights_file {").second;
  Code code;
  code.line("#include \"", name, ".h\"\n\n", file_declaration());
  code.line("namespace {\nnamespace ", space, " {", checker.rsplit('}').first, "}  // namespace ", space);
  code.line("}  // namespace\n");
  code.open(load_signature());
  code.line("const int status = ", space, "::check(file, bytes, ", constant("FINGERPRINT"), ", ",
            constant("WEIGHT_FILE_BYTES"), ", ", constant("ARENA_ALIGNMENT"), ");");
  code.line("if (status == ", constant("OK"), ") *loaded = static_cast<const ", name, "_weights*>(file);");
  code.line("return status;");
  code.close();
  return code.text();
}

SourceFile Interface::weights_file() const {
  return {cat(options_.name, kWeightsExtension), "",
          [parts = stored_parts(), options = options_](llvm::raw_ostream& out) {
            out << pack_weights_file(parts, options.fingerprint, options.model_hash);
          }};
}

}  // namespace ingot
