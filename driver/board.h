// The emulated boards on which code for another processor runs, and the tools that build for them.
#pragma once

#include "driver/files.h"
#include "driver/process.h"
#include "ir/target.h"

namespace ingot {

struct Toolchain;

struct Board {
  const char* target;
  const Toolchain& toolchain;
  const char* machine;  ///< QEMU's name for it.
  /// Where the processor starts, and the board's largest memory, which holds all else.
  uint32_t boot, memory, memory_bytes;

  /// Such a board is a Linux process, with the host's memory and the host's harness.
  bool is_hosted() const { return memory_bytes == 0; }
};

/// Null unless the target is a microcontroller, or an Arm processor that this one cannot stand in for.
const Board* board_for(const Target& target);
/// What makes Clang read source as the board's compiler does. Nothing if that, and so its C library, is not installed.
Words clang_flags(const Board& board, const Target& target);

/// For a hosted board, the compiler with its first flags, and the command that runs what it builds. They throw, naming
/// the package, if that is missing.
Words cross_compiler(const Board& board);
Words emulator_command(const Board& board);

/// The harness's program for a board, built in a folder that must outlive it.
class Firmware {
 public:
  /// The folder holds the harness's shared headers and `table`. Throws, naming the package, if a tool is missing.
  Firmware(const Board& board, const TemporaryFolder& folder, const Words& emitted, const std::string& table,
           const Words& flags);

  /// Runs it on the request in this file. `counting` makes the clock count instructions. Throws after `time_limit`
  /// seconds.
  Outcome run(const std::string& request, bool counting, unsigned time_limit) const;
  /// The size of a program of only these functions, with all the code, constants and library routines that they need.
  int64_t flash_bytes(const Words& functions) const;

 private:
  std::string tool(const char* name) const;
  std::string compile(const std::string& source) const;
  void link(const Words& objects, const std::string& program) const;
  std::string name_address(llvm::StringRef complaint) const;

  const Board& board_;
  const TemporaryFolder& folder_;
  Words compiler_, emulator_, emitted_objects_;
};

}  // namespace ingot
