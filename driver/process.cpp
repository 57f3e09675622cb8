#include "driver/process.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/StringSaver.h>

#include "driver/files.h"
#include "driver/interrupts.h"
#include "driver/progress.h"

namespace ingot {
namespace {

/// Split at spaces outside quotes.
Words words_in(llvm::StringRef text) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

Words words_in_variable(llvm::StringRef name) { return words_in(llvm::sys::Process::GetEnv(name).value_or("")); }

/// A command, or only a path, which may then have spaces.
Words command_in(const std::string& text) {
  return llvm::sys::fs::is_regular_file(text) ? Words{text} : words_in(text);
}

struct {
  Words compiler, flags;
} chosen;

}  // namespace

bool is_on_path(const std::string& program) {
  const auto path = llvm::sys::findProgramByName(program);
  return path && llvm::sys::fs::can_execute(*path);
}

Outcome run_process(const Words& command, const std::string& input, unsigned time_limit) {
  const auto program = llvm::sys::findProgramByName(command.front());
  require(static_cast<bool>(program), "cannot find the program '", command.front(), "'");
  const TemporaryFolder folder;
  const std::string output = folder / "output";
  const std::string errors = folder / "errors";
  std::string reason;
  bool not_started = false;
  llvm::sys::ProcessInfo child;
  uninterrupted([&](Leftovers& leftovers) {
    child = llvm::sys::ExecuteNoWait(*program, std::vector<llvm::StringRef>(command.begin(), command.end()),
                                     std::nullopt, {input, output, errors}, 0, &reason, &not_started);
    require(!not_started, "cannot run ", *program, ": ", reason);
    leftovers.children.insert(child.Pid);
  });
  const int status =
      llvm::sys::Wait(child, time_limit > 0 ? std::optional(time_limit) : std::nullopt, &reason).ReturnCode;
  uninterrupted([&](Leftovers& leftovers) { leftovers.children.erase(child.Pid); });
  return {status, read_file(output), read_file(errors) + reason, llvm::StringRef(reason).contains("timed out")};
}

std::string output_of(Outcome outcome, llvm::StringRef failure) {
  require(outcome.status == 0, failure, llvm::StringRef(outcome.errors).rtrim());
  tell(outcome.errors);
  return std::move(outcome.output);
}

void choose_toolchain(const std::string& compiler, const std::vector<std::string>& flags) {
  chosen = {command_in(compiler), words_in(join(flags, " "))};
}

std::optional<Words> chosen_compiler() {
  if (chosen.compiler.empty()) return std::nullopt;
  require(is_on_path(chosen.compiler[0]), "cannot find the compiler '", chosen.compiler[0], "' that --cxx names");
  return chosen.compiler;
}

Words find_compiler(const char* language, const char* variable, const char* usual) {
  Words command = chosen_compiler().value_or(command_in(llvm::sys::Process::GetEnv(variable).value_or("")));
  if (command.empty()) command = {usual};
  require(is_on_path(command.front()), "cannot find the ", language, " compiler '", command.front(),
          "'; install one, or name it in ", variable, " or with --cxx");
  return command;
}

Words host_compiler() { return find_compiler("C++", "CXX", "c++"); }

Words compiler_command(Words compiler, const Words& flags, const char* variable) {
  for (const Words& more : {Words{"-std=c++17", "-O2"}, flags, words_in_variable(variable), chosen.flags}) {
    compiler.insert(compiler.end(), more.begin(), more.end());
  }
  return compiler;
}

void build_with(const Words& command) {
  const Progress progress(cat("building with ", llvm::sys::path::filename(command.front())));
  output_of(run_process(command), cat("the emitted code did not build with ", command.front(), ":\n"));
}

}  // namespace ingot
