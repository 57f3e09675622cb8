#include "driver/dumps.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include "driver/files.h"
#include "ir/diagram.h"
#include "passes/watchers.h"

namespace ingot {
namespace {

constexpr llvm::StringLiteral kListing = ".ingot-dumps";

void remove_earlier_dumps(const std::string& folder) {
  if (!llvm::sys::fs::exists(path_in(folder, kListing))) return;
  const std::string listing = read_file(path_in(folder, kListing));
  for (llvm::StringRef name : llvm::split(listing, '\n')) {
    if (name.empty() || name.contains('/')) continue;
    const std::error_code error = llvm::sys::fs::remove(path_in(folder, name));
    require(!error, "cannot remove the earlier dump ", path_in(folder, name), ": ", error.message());
  }
}

struct DumpWriter {
  std::string folder;
  std::string listing;
  std::string dot;  ///< Of the IR that is dumped next.

  void write(const std::string& file_name, const std::string& text) {
    if (listing.empty()) {
      make_folder(folder);
      remove_earlier_dumps(folder);
    }
    listing += file_name + '\n';
    write_file(path_in(folder, kListing), listing);
    write_file(path_in(folder, file_name), text);
  }
};

}  // namespace

void dump_into(const std::string& folder, bool with_dot, PipelineOptions& options) {
  const auto writer = std::make_shared<DumpWriter>(DumpWriter{folder});
  options.dump = [=](const std::string& file_name, const std::string& text) {
    writer->write(file_name, text);
    if (with_dot) writer->write(file_name.substr(0, file_name.rfind('.')) + ".dot", writer->dot);
  };
  if (!with_dot) return;
  add_watcher(options, [=](const char*, const Graph* graph, const Program* program) {
    writer->dot = print_dot(graph != nullptr ? diagram_of(*graph) : diagram_of(*program));
  });
}

}  // namespace ingot
