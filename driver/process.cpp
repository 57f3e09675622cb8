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

Outcome run_process(const Words& command) {
  const auto program = llvm::sys::findProgramByName(command.front());
  require(static_cast<bool>(program), "cannot find the program '", command.front(), "'");
  const TemporaryFolder folder;
  const std::string output = folder / "output";
  const std::string errors = folder / "errors";
  std::string reason;
  bool not_started = false;
  const int status = llvm::sys::ExecuteAndWait(*program, std::vector<llvm::StringRef>(command.begin(), command.end()),
                                               std::nullopt, {"", output, errors}, 0, 0, &reason, &not_started);
  require(!not_started, "cannot run ", *program, ": ", reason);
  return {status, read_file(output), read_file(errors) + reason};
}

Words compiler_command(const Words& flags) {
  Words command = words_in_variable("CXX");
  if (command.empty()) command = {"c++"};
  require(static_cast<bool>(llvm::sys::findProgramByName(command.front())), "cannot find the C++ compiler '",
          command.front(), "'; install one, or name it in CXX");
  for (const Words& more : {Words{"-std=c++17", "-O2"}, flags, words_in_variable("CXXFLAGS")}) {
    command.insert(command.end(), more.begin(), more.end());
  }
  return command;
}

}  // namespace ingot
