#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "driver/board.h"
#include "driver/custom.h"
#include "driver/files.h"
#include "driver/progress.h"
#include "ir/target_list.h"

namespace ingot {
namespace {

namespace fs = llvm::sys::fs;

Words files_in(const std::string& folder) {
  Words paths;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end && !error; entry.increment(error)) {
    if (fs::is_regular_file(entry->path())) paths.push_back(entry->path());
  }
  require(!error, "cannot read ", folder, ": ", error.message());
  std::ranges::sort(paths);
  return paths;
}

bool has_extension(const std::string& path, const Names& extensions) {
  return extensions.contains(llvm::sys::path::extension(path).str());
}

// A self-test, an arena and a pool of threads are written on request, and are there to hold data that changes.
bool is_exempt(const std::string& path) {
  llvm::SmallVector<llvm::StringRef> parts;
  const llvm::StringRef name = llvm::sys::path::filename(path);
  return llvm::Regex("^(.+)_(self_test|arena|pool)\\.cpp$").match(name, &parts) &&
         read_file(path).starts_with(banner_start(parts[1].str()));
}

// The code for a processor's own instructions is there only if Clang reads it for that processor.
std::set<std::string> recorded_targets(const Words& paths) {
  std::set<std::string> names;
  for (const std::string& path : paths) {
    const std::string text = has_extension(path, {".h"}) ? read_file(path) : "";
    llvm::SmallVector<llvm::StringRef> parts;
    if (text.starts_with(banner_start(llvm::sys::path::stem(path).str())) &&
        llvm::Regex("--target ([-a-z0-9,]+)").match(text, &parts)) {
      names.insert(parts[1].str());
    }
  }
  return names;
}

}  // namespace

bool audit(const Arguments& arguments) {
  llvm::SmallString<128> real;
  require(fs::is_directory(arguments.model) && !fs::real_path(arguments.model, real), arguments.model,
          " is not a folder");
  const std::string folder = real.str().str();
  const Words paths = files_in(folder);
  Words sources;
  for (const std::string& path : paths) {
    if (!has_extension(path, {".c", ".cc", ".cpp", ".cxx", ".cu"})) continue;
    if (is_exempt(path)) {
      note(path, " is outside the rules, and is left out");
    } else {
      sources.push_back(path);
    }
  }
  require(!sources.empty(), arguments.model, " holds no C, C++ or CUDA source");
  const Names targets = arguments.audit_target.empty() ? recorded_targets(paths) : Names{arguments.audit_target};
  require(targets.size() <= 1, arguments.model, " holds code for ", join(targets, " and "),
          "; choose one with --target");

  const Target target = parse_target(targets.empty() ? "native" : *targets.begin());
  if (const Board* board = board_for(target); board != nullptr && clang_flags(*board, target).empty())
    note("without the cross compiler, only the portable path of the code is read");
  Words request = {"audit", folder, join(arguments.allowed, ",")};
  llvm::append_range(request, sources);
  const std::string findings = ask_clang(request, target, "the code does not compile:\n");
  llvm::outs() << findings;
  if (findings.empty()) {
    llvm::outs() << "ok: " << sources.size() << (sources.size() == 1 ? " source" : " sources")
                 << " with no heap, recursion, exceptions, mutable globals or outside calls beyond those allowed\n";
  }
  return findings.empty();
}

}  // namespace ingot
