// Running other programs, never through a shell.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

namespace ingot {

using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;      ///< Negative if a signal ended the program.
  std::string output;  ///< Standard output.
  std::string errors;  ///< Standard error, and the signal's name if there was one.
  bool timed_out = false;
};

bool is_on_path(const std::string& program);

/// Finds the first word on PATH, runs it and waits. Throws only if it cannot be started. `input` is the path of its
/// standard input, if any. It is killed after `time_limit` seconds, unless that is 0.
Outcome run_process(const Words& command, const std::string& input = "", unsigned time_limit = 0);
/// Its standard output. Its warnings are passed on, and if it fails they are thrown after `failure`.
std::string output_of(Outcome outcome, llvm::StringRef failure);

/// From now on, emitted code is built with this compiler and these flags, whatever the target. Either may be empty.
void choose_toolchain(const std::string& compiler, const std::vector<std::string>& flags);
/// The one that was chosen, if any. Throws if there is no such program.
std::optional<Words> chosen_compiler();
/// The chosen compiler, or the command in this environment variable, or else `usual`. Throws if there is no such
/// compiler.
Words find_compiler(const char* language, const char* variable, const char* usual);
/// $CXX, or `c++`.
Words host_compiler();
/// The compiler, then the flags that emitted code is built with, `flags`, the variable's, and the chosen ones, which so
/// have the last word.
Words compiler_command(Words compiler, const Words& flags, const char* variable = "CXXFLAGS");
/// Runs a compiler on emitted code.
void build_with(const Words& command);

}  // namespace ingot
