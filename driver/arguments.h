// The command line, checked as far as it can be without reading the model.
#pragma once

#include <variant>

#include "codegen/emit.h"
#include "frontend/read_model.h"

namespace ingot {

struct Package;

enum class Command : uint8_t { Compile, Inspect, Run, Verify, Bench, Opt, Stub, Audit, Module, Report };
enum class Exit : uint8_t { Done = 0, Refused = 1, WrongUsage = 2 };

/// Each command leaves what it does not take at the default.
struct Arguments {
  Command command = Command::Compile;
  std::string model;  ///< For `audit`, the folder.
  Target target;
  ReadOptions read;
  std::vector<std::string> in_place;  ///< As typed: only the model can tell which `=` parts the names.
  bool optimize = true;
  Names disabled;
  std::string dump_folder;
  bool dump_dot = false;
  std::vector<std::string> explained;  ///< Nodes.
  FirmwareOptions firmware;
  std::optional<int64_t> max_ram;
  bool io_in_arena = false;
  bool external_weights = false;
  std::string weights_file;  ///< To run with, in place of the model's own.
  const Package* package = nullptr;
  std::string depfile;
  bool dry_run = false;
  bool self_test = false;
  bool check = false;
  std::vector<std::string> architectures;  ///< For the check.

  std::string output_folder;
  std::string name;
  std::vector<std::string> inputs, expected;  ///< As `read_npz` takes them.
  std::string outputs;
  std::string test_data;
  bool steps = false;  ///< Every array has one more leading axis.
  double tolerance = 1e-4;
  bool bisect = false;
  std::string cxx;
  std::vector<std::string> cxxflags;
  double seconds = 1;
  std::optional<unsigned> time_limit;  ///< On an emulated board, in seconds.
  bool json = false;
  std::vector<std::string> passes;
  std::string op;  ///< To write a stub for.
  std::string audit_target;
  std::vector<std::string> allowed;
};

/// Gives an exit status instead once it has printed help, the version, or what is wrong.
std::variant<Arguments, Exit> parse_arguments(int argc, const char* const* argv);

/// The options that shape the emitted code, in one order, as the user would type them.
std::string print_options(const Arguments& arguments);

}  // namespace ingot
