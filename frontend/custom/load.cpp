#include "frontend/custom/load.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "frontend/open_file.h"
#include "ir/scanner.h"

namespace ingot::frontend::custom {
namespace {

void load_ir(Library& library, const std::string& path, llvm::StringRef file) {
  const auto text = std::make_shared<const std::string>(file);
  int64_t line_number = 0;
  for (const llvm::StringRef line : llvm::split(*text, '\n')) {
    Scanner in(line, path);
    ++line_number;
    if (!in.accept("operator")) continue;
    Definition definition{.place = cat(path, ":", line_number)};
    require(in.sees("\"") && line.count('"') > 1, definition.place, ": expected the operator's name in quotes");
    definition.name = definition.op = in.string();
    const size_t start =
        Scanner(llvm::StringRef(*text).substr(line.end() - text->data()), path).position() - text->data();
    definition.apply = [=](Builder& b, const Use& use, Library& all) {
      OperatorCall call = use;
      call.number = all.next_number();
      while (!call.inputs.empty() && call.inputs.back() == nullptr) call.inputs.pop_back();
      return expand_operator(*text, path, start, b, call, all.extern_maker());
    };
    library.add(definition);
  }
}

}  // namespace

void load_operators(Library& library, const std::string& path, const Outliner& outline) {
  const std::unique_ptr<llvm::MemoryBuffer> file = open_file(path);
  const llvm::StringRef text = file->getBuffer();
  const size_t before = library.definitions().size();
  const char* lacks = "no function has INGOT_OP";
  library.contents += text;
  if (Scanner start(text, path); start.accept("ingot-ir")) {
    require(start.accept("1"), path, ": this Ingot reads version 1 of the IR");
    load_ir(library, path, text);
    lacks = "no line starts with `operator`";
  } else if (llvm::sys::path::extension(path).equals_insensitive(".onnx")) {
    load_onnx(library, path);
    lacks = "it holds no ONNX functions";
  } else {
    require(!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF"), path, ": this is UTF-16; save it as UTF-8");
    require(!text.contains('\0'), path, ": --ops takes C++, IR text or an .onnx file");
    load_cpp(library, path, outline(path));
  }
  require(library.definitions().size() > before, path, ": it defines no operator: ", lacks);
}

}  // namespace ingot::frontend::custom
