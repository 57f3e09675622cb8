// What only the real compiler can tell of device code. To the stand-in, a host's function is as good as a device's.
#pragma once

#include "tests/driver/support.h"
#include "tests/emitted/against_evaluator.h"

namespace ingot {

/// For sm_90, as one source. Any warning throws, as nvcc only warns of some calls to the host, and leaves them out.
inline std::string ptx_of(const std::vector<EmittedModel>& models) {
  const TemporaryFolder folder;
  std::string source;
  for (const EmittedModel& model : models) {
    for (const SourceFile& file : model.files) write_file(folder / file.name, file.text);
    source += cat("#include \"", model.name, ".cu\"\n");
  }
  write_file(folder / "all.cu", source);
  const Outcome built =
      run_process({"nvcc", "-std=c++17", "--Werror=all-warnings", "-arch=sm_90", "-ptx", folder / "all.cu", "-o", "-"});
  require(built.status == 0, built.errors);
  return built.output;
}

}  // namespace ingot
