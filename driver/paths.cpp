#include "driver/paths.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>

#include "codegen/gradients.h"
#include "driver/gradients.h"
#include "driver/job.h"
#include "driver/report.h"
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

std::string add_paths_to_report(const std::string& report, const Program& first, const EmitOptions& options,
                                bool json) {
  if (!is_list(options.target)) return report;
  constexpr const char* kRow = "  {0,-12} {1,13:N} {2,13:N} {3,8}\n";
  const Interface whole(first, options);
  std::string text = cat(report, "\nThe figures above are the first path's.\n",
                         llvm::formatv("  {0,-12} {1,13} {2,13} {3,8}\n", "Path", "Arena", "Weights", "Kernels"));
  llvm::json::Array paths;
  for (const auto& [target, interface] : llvm::zip(paths_of(options.target), whole.paths())) {
    const Program& program = interface->program();
    text += llvm::formatv(kRow, target.name, program.arena_bytes, program.weight_bytes(), program.kernels().size());
    paths.push_back(llvm::json::Object{{"target", target.name},
                                       {"arena_bytes", program.arena_bytes},
                                       {"weight_bytes", program.weight_bytes()},
                                       {"kernel_count", program.kernels().size()}});
  }
  if (!json)
    return cat(text,
               llvm::formatv("  {0,-12} {1,13:N} {2,13:N}\n", "together", whole.arena_bytes(), whole.weight_bytes()));
  llvm::json::Value figures = llvm::cantFail(llvm::json::parse(report));
  llvm::json::Object& keys = *figures.getAsObject();
  keys["planned_ram_bytes"] = *keys.getInteger("planned_ram_bytes") + whole.arena_bytes() - first.arena_bytes;
  keys["arena_bytes"] = whole.arena_bytes();
  keys["weight_bytes"] = whole.weight_bytes();
  keys["paths"] = std::move(paths);
  return print_json(figures);
}

}  // namespace ingot
