#include "driver/board.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>

#include "embedded/board.h"

namespace ingot {

struct Toolchain {
  const char* prefix;
  const char* triple;
  const char* package;
  Words library_flags;
  const char* library_package;
  const char* start_up;
  Words emulator;
  const char* emulator_package;
};

namespace {

const Toolchain kArm{.prefix = "arm-none-eabi-",
                     .triple = "arm-none-eabi",
                     .package = "gcc-arm-none-eabi",
                     .library_package = "libnewlib-arm-none-eabi",
                     .start_up = "cortex_m.S",
                     .emulator = {"qemu-system-arm"},
                     .emulator_package = "qemu-system-arm"};

const Toolchain kRiscV{.prefix = "riscv64-unknown-elf-",
                       .triple = "riscv32-unknown-elf",
                       .package = "gcc-riscv64-unknown-elf",
                       .library_flags = {"--specs=picolibc.specs"},
                       .library_package = "picolibc-riscv64-unknown-elf",
                       .start_up = "riscv.S",
                       .emulator = {"qemu-system-riscv32", "-bios", "none", "-m", "272M"},
                       .emulator_package = "qemu-system-misc"};

const Toolchain kAArch64{.prefix = "aarch64-linux-gnu-",
                         .triple = "aarch64-linux-gnu",
                         .package = "g++-aarch64-linux-gnu",
                         .emulator = {"qemu-aarch64"},
                         .emulator_package = "qemu-user"};

const Board kBoards[] = {{"cortex-m0", kArm, "mps2-an385", 0, 0x21000000, 16 << 20},
                         {"cortex-m4", kArm, "mps2-an386", 0, 0x21000000, 16 << 20},
                         {"cortex-m55", kArm, "mps3-an547", 0, 0x60000000, 256 << 20},
                         {"rv32", kRiscV, "virt", 0x80000000, 0x80100000, 256 << 20},
                         {"neon", kAArch64, "cortex-a53"},
                         {"neon-dot", kAArch64, "neoverse-n1"}};

Words operator+(Words words, const Words& more) {
  llvm::append_range(words, more);
  return words;
}

void require_installed(bool installed, const std::string& what, const Board& board, const std::string& packages) {
  require(installed, "--target ", board.target, " needs ", what, "; on Debian or Ubuntu: apt install ", packages);
}

}  // namespace

const Board* board_for(const Target& target) {
  const Board* board = std::ranges::find(kBoards, target.name, &Board::target);
  return board == std::end(kBoards) || runs_here(target) ? nullptr : board;
}

Words cross_compiler(const Board& board) {
  const std::string usual = cat(board.toolchain.prefix, "g++");
  const Words compiler = chosen_compiler().value_or(Words{usual});
  require_installed(is_on_path(compiler[0]), "the cross compiler " + usual, board, board.toolchain.package);
  return compiler + Words{"-static"};
}

Words emulator_command(const Board& board) {
  const Toolchain& toolchain = board.toolchain;
  require_installed(is_on_path(toolchain.emulator[0]), "the emulator " + toolchain.emulator[0], board,
                    toolchain.emulator_package);
  return board.is_hosted() ? toolchain.emulator + Words{"-cpu", board.machine} : toolchain.emulator;
}

Words clang_flags(const Board& board, const Target& target) {
  const std::string gcc = cat(board.toolchain.prefix, "gcc");
  if (!is_on_path(gcc)) return {};
  Words flags = Words{cat("--target=", board.toolchain.triple), "-nostdlibinc"} + target.flags;
  const std::string log =
      run_process(Words{gcc, "-E", "-v", "-xc++", "-"} + target.flags + board.toolchain.library_flags).errors;
  const llvm::StringRef folders =
      llvm::StringRef(log).split("<...> search starts here:\n").second.split("\nEnd of").first;
  for (const llvm::StringRef folder : llvm::split(folders, '\n'))
    flags = flags + Words{folder.contains("c++") ? "-isystem" : "-idirafter", folder.trim().str()};
  return flags;
}

Firmware::Firmware(const Board& board, const TemporaryFolder& folder, const Words& emitted, const std::string& table,
                   const Words& flags)
    : board_(board), folder_(folder) {
  const Toolchain& toolchain = board.toolchain;
  // This driver compiles C++ as well, but links no C++ library.
  const Words gcc = chosen_compiler().value_or(Words{tool("gcc")});
  require_installed(is_on_path(gcc[0]), "the cross compiler " + gcc[0], board,
                    cat(toolchain.package, " ", toolchain.library_package));
  emulator_ = emulator_command(board);
  require_installed(
      run_process(gcc + Words{"-E", "-xc", "-include", "string.h", "-"} + toolchain.library_flags).status == 0,
      "a C library for " + gcc[0], board, toolchain.library_package);
  compiler_ = compiler_command(
      gcc, toolchain.library_flags + Words{"-fno-exceptions", "-ffunction-sections", "-fdata-sections"} + flags);

  make_folder(folder / "board");
  for (const auto& [name, text] : embedded::board::files) write_file(folder / cat("board/", name), text);
  write_file(folder / "board.ld",
             cat("MEMORY {\n  BOOT : ORIGIN = ", board.boot, ", LENGTH = 4K\n  MAIN : ORIGIN = ", board.memory,
                 ", LENGTH = ", board.memory_bytes, "\n}\n", embedded::board::board_ld));
  for (const std::string& source : emitted) emitted_objects_.push_back(compile(source));
  link(emitted_objects_ +
           Words{compile(table), compile(folder / "board/main.cpp"), folder / cat("board/", toolchain.start_up)},
       folder / "harness");
}

// A toolchain that --cxx names need not be on PATH.
std::string Firmware::tool(const char* name) const {
  const std::string own = cat(board_.toolchain.prefix, name);
  const std::string beside = compiler_.empty() ? own : path_in(llvm::sys::path::parent_path(compiler_[0]), own);
  return is_on_path(beside) ? beside : own;
}

std::string Firmware::compile(const std::string& source) const {
  build_with(compiler_ + Words{"-c", source, "-o", source + ".o"});
  return source + ".o";
}

void Firmware::link(const Words& objects, const std::string& program) const {
  build_with(compiler_ + objects +
             Words{"-nostartfiles", "-T", folder_ / "board.ld", "-Wl,--gc-sections", "-lm", "-o", program});
}

Outcome Firmware::run(const std::string& request, bool counting, unsigned time_limit) const {
  Words command = emulator_ + Words{"-machine", board_.machine, "-nodefaults", "-display",
                                    "none",     "-semihosting", "-kernel",     folder_ / "harness"};
  if (counting) command = command + Words{"-icount", "shift=0"};
  Outcome outcome = run_process(command, request, time_limit);
  // QEMU warns of each device that is connected to nothing.
  std::string complaints;
  for (const llvm::StringRef line : llvm::split(outcome.errors, '\n')) {
    if (!line.empty() && !line.contains(": warning: ")) complaints += name_address(line) + "\n";
  }
  require(!outcome.timed_out, "the model did not finish on the emulated ", board_.target, " in ", time_limit,
          " seconds; allow more with --time-limit");
  if (complaints.find("terminating on signal") != std::string::npos) outcome.status = 1;  // QEMU's own is then 0.
  outcome.errors = complaints;
  return outcome;
}

std::string Firmware::name_address(llvm::StringRef complaint) const {
  const auto [cause, number] = complaint.split(" at address ");
  uint64_t address = 0;
  if (!llvm::to_integer(number, address, 10)) return complaint.str();
  const std::string hexadecimal = "0x" + llvm::utohexstr(address);
  const std::string place = run_process({tool("addr2line"), "-fCe", folder_ / "harness", hexadecimal}).output;
  const llvm::StringRef function = llvm::StringRef(place).split('\n').first;
  return cat("the processor faulted on ", cause, ", ", function == "??" ? "at " + hexadecimal : cat("in ", function));
}

int64_t Firmware::flash_bytes(const Words& functions) const {
  Words roots = {"-e", functions.at(0)};
  for (const std::string& function : functions) roots = roots + Words{"-u", function};
  link(emitted_objects_ + roots, folder_ / "alone");
  // The line under the headings starts with the bytes of code and constants, and then those of initialized data.
  const std::string table = output_of(run_process({tool("size"), folder_ / "alone"}), "cannot measure the program: ");
  llvm::SmallVector<llvm::StringRef> figures;
  llvm::SplitString(llvm::StringRef(table).split('\n').second, figures);
  int64_t text = 0, data = 0;
  require(figures.size() > 1 && llvm::to_integer(figures[0], text) && llvm::to_integer(figures[1], data),
          "cannot understand what ", tool("size"), " printed:\n", table);
  return text + data;
}

}  // namespace ingot
