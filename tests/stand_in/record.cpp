#include "tests/stand_in/record.h"

#include <llvm/Support/JSON.h>
#include <llvm/Support/xxhash.h>

#include <filesystem>

namespace ingot {

void record_run(const std::string& records, const TemporaryFolder& harness, const std::vector<Type>& buffers,
                const Outcome& outcome) {
  namespace fs = std::filesystem;
  const fs::path folder = records / fs::path(harness.path()).filename();
  if (fs::create_directories(folder)) {
    fs::copy(harness / "emitted", folder / "emitted");
    fs::copy(harness / "models.cpp", folder);
  }
  const std::string request = read_file(harness / "request");
  const std::string stem = folder / cat(llvm::xxh3_64bits(request));
  llvm::json::Array types;
  for (const Type& type : buffers) types.push_back(llvm::json::Array{cat(type.dtype), type.max_bytes()});
  write_file(stem + ".request", request);
  write_file(stem + ".reply", outcome.output);
  write_file(stem + ".json",
             cat(llvm::json::Value(llvm::json::Object{{"buffers", std::move(types)},
                                                      {"errors", outcome.status == 0 ? "" : outcome.errors}})));
}

}  // namespace ingot
