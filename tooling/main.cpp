// The part of Ingot that needs Clang. Only `ingot` runs it:
//
//     ingot-clang outline FILE -- FLAG...                     Prints the file's declarations as JSON.
//     ingot-clang audit FOLDER ALLOWED FILE... -- FLAG...     Prints what breaks the rules. ALLOWED has commas.
//
// The exit status is 1 if Clang found errors, and 3 if its own headers are not installed.
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include "embedded/includes.h"
#include "tooling/audit.h"
#include "tooling/parse.h"

namespace ingot::tooling {
namespace {

using Words = llvm::ArrayRef<std::string>;

std::string text_of(const std::string& path) {
  const auto file = llvm::MemoryBuffer::getFile(path);
  return file ? (*file)->getBuffer().str() : "";  // Clang says what is wrong with it.
}

// CUDA is read as C++, so that no toolkit is needed. There, a launch is a plain call, in a file and in its own headers.
void hide_launches(const std::string& path, Invocation& invocation) {
  const auto [entry, is_new] = invocation.files.try_emplace(path, text_of(path));
  std::string& text = entry->second;
  llvm::SmallVector<llvm::StringRef> found;
  for (const llvm::Regex launch("<<<[^;]*>>>"); launch.match(text, &found);) {
    const auto first = text.begin() + (found[0].data() - text.data());
    std::replace_if(first, first + std::ssize(found[0]), [](char c) { return c != '\n'; }, ' ');
  }
  const llvm::Regex include("#[ \t]*include[ \t]*\"([^\"]+)\"");
  for (llvm::StringRef rest = text; is_new && include.match(rest, &found);
       rest = rest.substr(found[0].end() - rest.begin())) {
    llvm::SmallString<128> header = llvm::sys::path::parent_path(path);
    llvm::sys::path::append(header, found[1]);
    llvm::sys::path::remove_dots(header, /*remove_dot_dot=*/true);
    if (llvm::sys::fs::is_regular_file(header)) hide_launches(header.str().str(), invocation);
  }
}

Invocation invocation_for(const std::string& path, Words flags) {
  Invocation invocation{{"clang", "-fsyntax-only", "-resource-dir", INGOT_CLANG_RESOURCES, "-isystem", "/ingot"}};
  std::vector<std::string>& command = invocation.command;
  for (const auto& [name, text] : embedded::includes::files)
    invocation.files[(name == "op.h" ? "/ingot/ingot/" : "/ingot/") + std::string(name)] = text;
  const std::string source = text_of(path);
  const llvm::StringRef text = source;
  if (path.ends_with(".cu") || text.contains("__global__") || text.contains("__device__") ||
      text.contains("\"cuda\"")) {
    llvm::append_range(command, Words{"-include", "/ingot/device.h"});
    hide_launches(path, invocation);
  }
  llvm::append_range(command, path.ends_with(".c") ? Words{"-xc"}.vec() : Words{"-xc++", "-std=c++17"}.vec());
  llvm::append_range(command, flags);
  command.push_back(path);
  return invocation;
}

std::optional<llvm::json::Array> outline_of(const std::string& path, std::vector<std::string> flags) {
  flags.emplace_back("-DINGOT_NOTE(text)=__attribute__((annotate(text)))");
  return outline(invocation_for(path, flags));
}

bool print_outline(const std::string& path, Words flags) {
  std::optional<llvm::json::Array> found = outline_of(path, flags);
  if (found) llvm::outs() << llvm::json::Value(std::move(*found));
  return found.has_value();
}

using Modules = std::vector<std::unique_ptr<llvm::Module>>;

// A template has no code until it is given types. It is read with each of these that it accepts.
void add_instances(const llvm::json::Object& function, Invocation invocation, llvm::LLVMContext& context,
                   Modules& modules) {
  const std::string path = invocation.command.back(), name = function.getString("name").value_or("").str();
  const std::string text = invocation.files.try_emplace(path, text_of(path)).first->second;
  const size_t before = modules.size();
  invocation.is_quiet = true;
  for (const char* type : {"float", "int32_t"}) {
    const std::string types = llvm::join(std::vector<std::string>(function.getArray("types")->size(), type), ", ");
    invocation.files[path] = llvm::formatv("{0}\nvoid ingot_instance() {{ (void)&{1}<{2}>; }", text, name, types);
    if (auto module = compile(invocation, context)) modules.push_back(std::move(module));
  }
  if (modules.size() == before) {
    llvm::outs() << path << ":" << function.getInteger("line").value_or(0) << ": template: " << name
                 << " takes neither float nor int32_t; audit what `ingot compile` writes\n";
  }
}

bool add_source(const std::string& path, Words flags, llvm::LLVMContext& context, Modules& modules) {
  // Nothing in its own file calls an operator, so one that is static or inline would have no code.
  Invocation invocation = invocation_for(path, flags);
  invocation.command.insert(invocation.command.end() - 1, "-DINGOT_NOTE(text)=__attribute__((used))");
  if (!modules.emplace_back(compile(invocation, context))) return false;
  if (!llvm::StringRef(text_of(path)).contains("ingot/op.h")) return true;
  for (const llvm::json::Value& entry : outline_of(path, flags).value_or(llvm::json::Array())) {
    const llvm::json::Object* function = entry.getAsObject()->getObject("function");
    const auto is_operator = [](const llvm::json::Value& note) {
      return note.getAsObject()->getString("text").value_or("").starts_with("op ");
    };
    if (function && !function->getArray("types")->empty() && llvm::any_of(*function->getArray("notes"), is_operator))
      add_instances(*function, invocation, context, modules);
  }
  return true;
}

bool print_audit(const std::string& folder, llvm::StringRef allowed, Words paths, std::vector<std::string> flags) {
  llvm::append_range(flags, Words{"-g", "-w", "-fno-stack-protector", "-fdebug-compilation-dir=/", "-iquote", folder});
  llvm::LLVMContext context;
  Modules modules;
  for (const std::string& path : paths) {
    if (!add_source(path, flags, context, modules)) return false;
  }
  const auto names = llvm::split(allowed, ',');
  for (const std::string& finding : audit(modules, folder, {names.begin(), names.end()}))
    llvm::outs() << finding << '\n';
  return true;
}

}  // namespace
}  // namespace ingot::tooling

int main(int argc, char** argv) {
  using namespace ingot::tooling;
  const std::vector<std::string> all(argv + 1, argv + argc);
  const Words words = Words(all).take_while([](const std::string& word) { return word != "--"; });
  const Words flags = Words(all).drop_front(std::min(words.size() + 1, all.size()));
  if (!llvm::sys::fs::exists(INGOT_CLANG_RESOURCES "/include/stddef.h")) {
    llvm::errs() << "Clang's headers are not in " INGOT_CLANG_RESOURCES "/include.\n";
    return 3;
  }
  if (words.size() == 2 && words[0] == "outline") return print_outline(words[1], flags) ? 0 : 1;
  if (words.size() > 3 && words[0] == "audit")
    return print_audit(words[1], words[2], words.drop_front(3), flags) ? 0 : 1;
  llvm::errs() << "This program is a part of `ingot`, which runs it for --ops and `ingot audit`.\n";
  return 2;
}
