#include "driver/paths.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "codegen/gradients.h"
#include "driver/gradients.h"
#include "driver/job.h"
#include "frontend/stream/copier.h"
#include "ir/target_list.h"
#include "passes/watchers.h"

namespace ingot {
namespace {

bool is_left_out(const Target& path) {
  return !path.flags.empty() && llvm::any_of(compiler_command({}, {}), [&](llvm::StringRef flag) {
    flag.consume_front("-D");
    return flag.split('=').first == skip_macro(path) || flag.split('=').first == "INGOT_PLAIN";
  });
}

}  // namespace

std::shared_ptr<const std::vector<Path>> plan_later_paths(const Graph& graph, const Target& list,
                                                          const ReadOptions& read, const PipelineOptions& options) {
  if (!is_list(list)) return nullptr;
  require(!options.ports_in_arena, "--io-in-arena cannot go with a list of targets, since each has its own arena plan");
  const std::vector<Target> targets = paths_of(list);
  std::vector<Path> paths;
  for (const Target& target : llvm::drop_begin(targets)) {
    PipelineOptions own = with_dump_prefix(options, target.name + "-");
    own.target = target;
    own.watch = nullptr;
    own.decisions = nullptr;
    paths.push_back({run_pipeline(frontend::Copier().copy(graph), own), plan_gradients(graph, read, own)});
  }
  return std::make_shared<const std::vector<Path>>(std::move(paths));
}

std::optional<Target> running_path(const Target& list) {
  for (const Target& path : paths_of(list)) {
    if (runs_here(path) && !is_left_out(path)) return path;
  }
  return {};
}

void follow_running_path(const Target& list, const std::vector<Path>* later, EmittedModel& model,
                         std::shared_ptr<const Gradients>& gradients) {
  if (!is_list(list)) return;
  const std::optional<Target> running = running_path(list);
  const std::string name = running ? running->name : "fallback";
  note("this processor takes the ", name, " path");
  for (const Path& path : llvm::ArrayRef(*later).take_front(llvm::find(list.paths, name) - list.paths.begin())) {
    model.first_kernel += model.program.kernels().size() + (gradients ? gradients->backward.kernels().size() : 0);
    model.program = path.program;
    gradients = path.gradients;
  }
}

}  // namespace ingot
