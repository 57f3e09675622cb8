// Running other programs, never through a shell.
#pragma once

#include <string>
#include <vector>

namespace ingot {

using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;      ///< Negative if a signal ended the program.
  std::string output;  ///< Standard output.
  std::string errors;  ///< Standard error, and the signal's name if there was one.
};

/// Finds the first word on PATH, runs it and waits. Throws only if it cannot be started.
Outcome run_process(const Words& command);

/// $CXX or `c++`, then the flags that emitted code is built with, `flags`, and $CXXFLAGS, which so has the last word.
Words compiler_command(const Words& flags);

}  // namespace ingot
