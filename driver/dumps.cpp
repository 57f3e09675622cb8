#include "driver/dumps.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include "driver/files.h"
#include "ir/diagram.h"
#include "passes/watchers.h"

namespace ingot {
namespace {

constexpr llvm::StringLiteral kListing = ".ingot-dumps";

void remove_earlier_dumps(const std::string& folder, Replacement& replacement) {
  if (!llvm::sys::fs::exists(path_in(folder, kListing))) return;
  const std::string listing = read_file(path_in(folder, kListing));
  for (llvm::StringRef name : llvm::split(listing, '\n')) {
    const std::string path = path_in(folder, name);
    if (!name.contains('/') && llvm::sys::fs::is_regular_file(path)) replacement.remove(path);
  }
}

struct DumpWriter {
  std::string folder;
  std::string listing;
  std::string dot;  ///< Of the IR that is dumped next.

  void write(const std::string& file_name, const std::string& text) {
    make_folder(folder);
    Replacement replacement;
    if (listing.empty()) remove_earlier_dumps(folder, replacement);
    listing += file_name + '\n';
    replacement.add_named(path_in(folder, kListing), listing);
    replacement.add_named(path_in(folder, file_name), text);
    replacement.commit();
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
