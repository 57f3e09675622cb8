#include "driver/process.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/StringSaver.h>

#include "driver/files.h"

namespace ingot {
namespace {

/// Split at spaces outside quotes.
Words words_in_variable(llvm::StringRef name) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(llvm::sys::Process::GetEnv(name).value_or(""), saver, words);
  return {words.begin(), words.end()};
}

}  // namespace

bool is_on_path(const std::string& program) { return static_cast<bool>(llvm::sys::findProgramByName(program)); }

Outcome run_process(const Words& command, const std::string& input, unsigned time_limit) {
  const auto program = llvm::sys::findProgramByName(command.front());
  require(static_cast<bool>(program), "cannot find the program '", command.front(), "'");
  const TemporaryFolder folder;
  const std::string output = folder / "output";
  const std::string errors = folder / "errors";
  std::string reason;
  bool not_started = false;
  const int status =
      llvm::sys::ExecuteAndWait(*program, std::vector<llvm::StringRef>(command.begin(), command.end()), std::nullopt,
                                {input, output, errors}, time_limit, 0, &reason, &not_started);
  require(!not_started, "cannot run ", *program, ": ", reason);
  return {status, read_file(output), read_file(errors) + reason, llvm::StringRef(reason).contains("timed out")};
}

std::string output_of(Outcome outcome, llvm::StringRef failure) {
  require(outcome.status == 0, failure, llvm::StringRef(outcome.errors).rtrim());
  llvm::errs() << outcome.errors;
  return std::move(outcome.output);
}

Words find_compiler(const char* language, const char* variable, const char* usual) {
  Words command = words_in_variable(variable);
  if (command.empty()) command = {usual};
  require(is_on_path(command.front()), "cannot find the ", language, " compiler '", command.front(),
          "'; install one, or name it in ", variable);
  return command;
}

Words host_compiler() { return find_compiler("C++", "CXX", "c++"); }

Words compiler_command(Words compiler, const Words& flags, const char* variable) {
  for (const Words& more : {Words{"-std=c++17", "-O2"}, flags, words_in_variable(variable)}) {
    compiler.insert(compiler.end(), more.begin(), more.end());
  }
  return compiler;
}

void build_with(const Words& command) {
  output_of(run_process(command), cat("the emitted code did not build with ", command.front(), ":\n"));
}

}  // namespace ingot
