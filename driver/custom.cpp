#include "driver/custom.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

#include "driver/board.h"
#include "driver/files.h"
#include "driver/progress.h"
#include "driver/utf8.h"
#include "frontend/custom/load.h"
#include "frontend/custom/stub.h"
#include "ir/text.h"

namespace ingot {
namespace {

namespace json = llvm::json;
using frontend::custom::Choice;
using frontend::custom::Definition;

constexpr int kNoHeaders = 3;  // As ingot-clang exits.

// It is built and installed beside `ingot`. The tests' programs are one folder down.
std::string clang_program() {
  const std::string self = llvm::sys::fs::getMainExecutable(nullptr, reinterpret_cast<void*>(&clang_program));
  const llvm::StringRef folder = llvm::sys::path::parent_path(self);
  const auto found = llvm::sys::findProgramByName("ingot-clang", {folder, llvm::sys::path::parent_path(folder)});
  require(static_cast<bool>(found), "cannot find ingot-clang, which belongs in ", folder, " and reads C++");
  return *found;
}

std::shared_ptr<Library> make_library(const Arguments& arguments) {
  auto library = std::make_shared<Library>(arguments.target);
  library->needs = {.gradients = !arguments.read.grads.empty(), .streaming = !arguments.read.hops.empty()};
  const auto outline = [&](const std::string& path) {
    return ask_clang({"outline", path.starts_with('-') ? "./" + path : path}, arguments.target,
                     path + " does not compile:\n");
  };
  std::set<llvm::sys::fs::UniqueID> seen;
  for (const std::string& path : arguments.read.ops) {
    llvm::sys::fs::UniqueID file;
    if (llvm::sys::fs::getUniqueID(path, file) || seen.insert(file).second) load_operators(*library, path, outline);
  }
  return library;
}

json::Object definition_as_json(const Definition* definition) {
  if (definition == nullptr) return json::Object{{"implementation", "built-in"}};
  return json::Object{{"implementation", to_utf8(definition->name)}, {"defined_at", to_utf8(definition->place)}};
}

}  // namespace

std::string ask_clang(Words request, const Target& target, const std::string& failure) {
  request.insert(request.begin(), clang_program());
  request.emplace_back("--");
  const Board* board = board_for(target);
  llvm::append_range(request, board != nullptr ? clang_flags(*board, target) : target.flags);
  Outcome outcome = run_process(request);
  // A wheel or an archive leaves these to the system: they are ten times its size, and most models never need them.
  const bool lacks_library = llvm::StringRef(outcome.errors).contains("error while loading shared libraries");
  require(!lacks_library && outcome.status != kNoHeaders,
          "C++ operators and audits need Clang 19's libraries and headers; on Debian and Ubuntu: apt install "
          "libclang-cpp19 libclang-common-19-dev\n",
          llvm::StringRef(outcome.errors).split('\n').first);
  return output_of(std::move(outcome), failure);
}

std::shared_ptr<Library> load_library(const Arguments& arguments) {
  return arguments.read.ops.empty() ? nullptr : make_library(arguments);
}

std::vector<std::string> unused_definitions(const Library& library) {
  std::vector<std::string> notes;
  std::set<const Definition*> settled;
  for (const Choice& choice : library.choices()) settled.insert(choice.chosen);
  for (const Choice& choice : library.choices()) {
    for (const auto& [definition, reason] : choice.passed_over) {
      if (choice.chosen == nullptr && settled.insert(definition).second)
        notes.push_back(
            cat(definition->place, ": no node gets ", definition->name, "; for ", quote(choice.node), ", ", reason));
    }
  }
  return notes;
}

std::string choices_as_text(const Library& library) {
  std::string text = "\nImplementations:\n";
  for (const Choice& choice : library.choices()) {
    text += cat("  ", quote(choice.node), " (", choice.op,
                "): ", choice.chosen != nullptr ? choice.chosen->describe() : "built-in", "\n");
    for (const auto& [definition, reason] : choice.passed_over)
      text += cat("      not ", definition->name, ": ", reason, "\n");
  }
  return library.choices().empty() ? text + "  No node is an operator that --ops defines.\n" : text;
}

json::Array choices_as_json(const Library& library) {
  json::Array list;
  for (const Choice& choice : library.choices()) {
    json::Array others;
    for (const auto& [definition, reason] : choice.passed_over) {
      json::Object other = definition_as_json(definition);
      other["reason"] = to_utf8(reason);
      others.push_back(std::move(other));
    }
    json::Object entry = definition_as_json(choice.chosen);
    entry["node"] = to_utf8(choice.node);
    entry["operator"] = to_utf8(choice.op);
    entry["passed_over"] = std::move(others);
    list.push_back(std::move(entry));
  }
  return list;
}

void write_stubs(const Arguments& arguments) {
  require(arguments.outputs.empty() || !llvm::sys::fs::exists(arguments.outputs), arguments.outputs,
          " is there already; remove it, or name another file");
  ReadOptions options = arguments.read;
  options.library = make_library(arguments);
  options.library->stub_wanted = arguments.op;
  const auto& stubs = options.library->stubs;
  try {
    read_model(arguments.model, options);
  } catch (const Error& error) {
    // What follows a stub may well not fit the shapes that were guessed for it.
    if (stubs.empty()) throw;
    note("the model could not be read to its end, so more operators may be missing: ", error.what());
  }
  require(!stubs.empty(), arguments.model,
          arguments.op.empty() ? ": it has no unknown operator; to replace a known one, name it with --op"
                               : cat(": it has no operator '", arguments.op, "'"));
  const std::string text =
      frontend::custom::kStubOpening + join(stubs, "", [](const auto& stub) { return stub.second; });
  if (arguments.outputs.empty()) {
    llvm::outs() << text;
  } else {
    replace_file(arguments.outputs, text);
  }
}

}  // namespace ingot
