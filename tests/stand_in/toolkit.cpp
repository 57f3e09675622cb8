#include "tests/stand_in/toolkit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Process.h>

#include "tests/stand_in/record.h"

namespace ingot {
namespace {

Outcome run_in_each_order(const TemporaryFolder& folder) {
  const std::string orders = llvm::sys::Process::GetEnv("INGOT_SIM_ORDERS").value_or("forward,reverse,shuffled");
  std::optional<Outcome> first;
  for (const llvm::StringRef order : llvm::split(orders, ',')) {
    const Outcome outcome =
        run_process({"env", cat("INGOT_SIM_ORDER=", order), folder / "harness"}, folder / "request");
    if (!first) first = outcome;
    if (outcome.status == first->status && (outcome.status != 0 || outcome.output == first->output)) continue;
    return {1, "",
            cat("the results differ between ", orders.substr(0, orders.find(',')), " and ", order,
                " order: threads race, or read what nothing wrote\n", first->errors, outcome.errors)};
  }
  return first.value();
}

class StandIn : public CudaToolkit {
 public:
  void require_ready(bool timed) const override {
    require(!timed, "the stand-in gives no times, as they would say nothing of a GPU's");
  }

  // The library holds the harness's main program, built once.
  void build(const TemporaryFolder& folder, const Words& emitted, const Words& flags) const override {
    Words sources = emitted;
    sources.push_back(folder / "models.cpp");
    build_on_stand_in(sources, flags, folder / "harness");
  }

  Outcome run(const TemporaryFolder& folder, const std::vector<Type>& buffers) const override {
    Outcome outcome = run_in_each_order(folder);
    if (const auto records = llvm::sys::Process::GetEnv("INGOT_SIM_RECORD"))
      record_run(*records, folder, buffers, outcome);
    return outcome;
  }
};

}  // namespace

void use_cuda_stand_in() {
  static const StandIn stand_in;
  use_cuda_toolkit(stand_in);
}

void build_on_stand_in(const Words& sources, const Words& flags, const std::string& program) {
  Words options = {"-O1",
                   "-g1",
                   "-march=native",
                   "-fsanitize=address,alignment",
                   "-fno-sanitize-recover=all",
                   "-Wno-unknown-pragmas",
                   "-isystem",
                   STAND_IN_HEADERS,
                   "-include",
                   "cuda_runtime.h"};
  llvm::append_range(options, flags);
  // Clang does not check the alignment of a whole structure that is copied, which is what a wide access is.
  Words command = compiler_command({"g++"}, options);
  command.insert(command.end(), {"-x", "c++"});
  llvm::append_range(command, sources);
  command.insert(command.end(), {"-x", "none", STAND_IN_LIBRARY, "-o", program});
  build_with(command);
}

}  // namespace ingot
