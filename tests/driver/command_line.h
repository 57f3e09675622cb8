// Runs the real program, on files in a folder of its own.
#pragma once

#include <llvm/Support/JSON.h>

#include "driver/npz.h"
#include "driver/process.h"
#include "tests/driver/support.h"

namespace ingot {

MATCHER_P2(Ends, status, text, cat("ends with status ", status, " and says: ", text)) {
  *result_listener << "status " << arg.status << ", output: " << arg.output << ", errors: " << arg.errors;
  return arg.status == status && (arg.output + arg.errors).find(text) != std::string::npos;
}

inline auto succeeds() { return Ends(0, ""); }

class CommandLine : public testing::Test {
 protected:
  /// `settings` are NAME=VALUE for the environment.
  static Outcome ingot(const Words& arguments, const Words& settings = {}) {
    Words command = {"env"};
    for (const Words& words : {settings, Words{INGOT_PROGRAM}, arguments}) llvm::append_range(command, words);
    return run_process(command);
  }

  static llvm::json::Object json_from(const Words& arguments) {
    const Outcome outcome = ingot(arguments);
    require(outcome.status == 0, outcome.errors);
    return *llvm::cantFail(llvm::json::parse(outcome.output)).getAsObject();
  }

  std::string file(const std::string& name, llvm::StringRef text) const {
    write_file(folder / name, text);
    return folder / name;
  }

  std::string npz(const std::string& name, const std::vector<NamedTensor>& arrays) const {
    write_npz(folder / name, arrays);
    return folder / name;
  }

  const TemporaryFolder folder;
  const std::string out = folder / "out";
};

}  // namespace ingot
