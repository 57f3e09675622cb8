#include "driver/linked_weights.h"

#include "codegen/code.h"
#include "codegen/files.h"
#include "codegen/weights_file.h"
#include "frontend/open_file.h"

namespace ingot {
namespace {

SourceFile link_weights(const std::string& name, const SourceFile& file) {
  const std::string array = name + "_file";
  Code code;
  code.open(declare_weights_getter(name));
  code.line("static const ", name, "_weights* loaded;");
  code.line("if (loaded == nullptr && ", name, "_load(&loaded, ", array, ", sizeof ", array,
            " - 1) != 0) __builtin_trap();");
  code.line("return loaded;");
  code.close();
  return {array + ".cpp", cat("#include \"", name, ".h\"\n"),
          [array, file, getter = code.text()](llvm::raw_ostream& out) {
            const std::string bytes = cat(file);
            // No target asks for more alignment.
            define_bytes(out, array, Tensor::from_bytes(DType::U8, {std::ssize(bytes)}, bytes),
                         {.target = target_named("portable")});
            out << getter;
          }};
}

}  // namespace

std::string weights_getter(const std::string& name) { return name + "_loaded"; }

std::string declare_weights_getter(const std::string& name) {
  return cat("extern \"C\" const ", name, "_weights* ", weights_getter(name), "()");
}

std::vector<SourceFile> with_linked_weights(const std::string& name, std::vector<SourceFile> files) {
  if (const SourceFile* file = weights_file_in(files)) files[file - files.data()] = link_weights(name, *file);
  return files;
}

void swap_weights(std::vector<SourceFile>& files, const std::string& path) {
  SourceFile& own = files[weights_file_in(files) - files.data()];
  const std::unique_ptr<llvm::MemoryBuffer> other = frontend::open_file(path);
  frontend::naming_file(path, [&] { require_loadable(other->getBuffer(), own); });
  own = {own.name, other->getBuffer().str()};
}

}  // namespace ingot
