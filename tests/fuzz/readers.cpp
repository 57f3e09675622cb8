#include "tests/fuzz/readers.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>

#include "driver/npz.h"
#include "frontend/open_file.h"
#include "frontend/read_model.h"
#include "ir/evaluate.h"
#include "ir/limits.h"
#include "ir/verify.h"

namespace ingot::fuzz {
namespace {

llvm::StringRef extension_for(llvm::StringRef reader, llvm::StringRef bytes) {
  if (reader != "nnabla") return reader;
  return bytes.starts_with("PK") ? "nnp" : is_text(bytes) ? "nntxt" : "protobuf";
}

/// The seeds ask for a run-time size with this name. A file of odd length leaves a batch size to run time.
ReadOptions options_for(llvm::StringRef reader, llvm::StringRef bytes) {
  if (reader == "onnx" && bytes.contains("open_size")) return {.ranges = {{"open_size", {1, 64}}}};
  if (reader == "nnabla" && bytes.contains("dim: -1") && bytes.size() % 2 == 1) return {.ranges = {{"batch", {1, 8}}}};
  return {};
}

void read_and_fold(const std::string& path, const ReadOptions& options) {
  const Graph graph = read_model(path, options).graph;
  verify(graph);
  const Budget budget;
  Constants constants;
  for (const Value output : graph.body.results) constants.value_of(output);
}

}  // namespace

bool is_text(llvm::StringRef bytes) {
  return llvm::all_of(bytes.take_front(16), [](char c) { return llvm::isPrint(c) || llvm::isSpace(c); });
}

std::string read_with(llvm::StringRef reader, llvm::StringRef bytes) {
  int descriptor = -1;
  llvm::SmallString<128> path;
  require(!llvm::sys::fs::createTemporaryFile("ingot-fuzz", extension_for(reader, bytes), descriptor, path),
          "cannot make a temporary file");
  const llvm::FileRemover remover(path);
  llvm::raw_fd_ostream(descriptor, /*shouldClose=*/true) << bytes;
  // A list that grew would have libFuzzer look for leaks after every input.
  const auto forget = llvm::make_scope_exit([] { frontend::files_read().clear(); });
  try {
    if (reader == "npz") {
      read_npz(std::string(path));
    } else {
      read_and_fold(std::string(path), options_for(reader, bytes));
    }
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace ingot::fuzz
