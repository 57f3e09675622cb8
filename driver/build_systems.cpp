#include "driver/build_systems.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/JSON.h>

#include "driver/report.h"
#include "frontend/open_file.h"
#include "ir/readable.h"

namespace ingot {
namespace {

std::string for_make(const std::string& path) {
  // Make has no escape for these, and would run what follows a semicolon.
  require(path.find_first_of("\n\\;|") == std::string::npos && printable(path) == path, "--depfile cannot name ", path,
          ", because Make takes no control character, backslash, `;` or `|` in a path");
  std::string text;
  for (const char c : path) {
    if (llvm::StringRef(" \t#:").contains(c)) text += '\\';
    text.append(c == '$' ? 2 : 1, c);
  }
  return text;
}

// The build system may well run in another folder.
std::string absolute(const std::string& path) {
  llvm::SmallString<128> whole(path);
  const std::error_code error = llvm::sys::fs::make_absolute(whole);
  require(!error, "cannot find the current folder: ", error.message());
  return std::string(whole);
}

}  // namespace

std::string print_depfile(const std::vector<std::string>& outputs) {
  // The program comes first: there, a path with `!=` in it would be a command to Make.
  std::vector<std::string> inputs = {for_make(llvm::sys::fs::getMainExecutable(nullptr, nullptr))};
  for (const std::string& path : frontend::files_read()) inputs.push_back(for_make(absolute(path)));
  // With a rule of its own, a file that is gone makes Make compile again rather than stop. Some paths cannot start one.
  const auto rule = [](const std::string& path) {
    return path.find_first_of("=&") == std::string::npos ? path + ":\n" : "";
  };
  return cat(for_make(outputs.at(0)), ": \\\n  ", join(inputs, " \\\n  "), "\n\n", join(inputs, "", rule));
}

std::string print_dry_run(const std::vector<SourceFile>& files, const EmitOptions& options) {
  const Target& target = options.target;
  llvm::json::Array names;
  for (const SourceFile& file : files) names.push_back(file.name);
  return print_json(llvm::json::Object{{"name", options.name},
                                       {"files", std::move(names)},
                                       {"processor", target.is_gpu()               ? "gpu"
                                                     : target.is_microcontroller() ? "microcontroller"
                                                                                   : "cpu"},
                                       {"compiler_flags", build_flags(options)}});
}

}  // namespace ingot
