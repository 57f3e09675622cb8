#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "codegen/paths.h"
#include "driver/commands.h"
#include "driver/gradients.h"
#include "driver/inspecting/explain.h"
#include "driver/job.h"
#include "driver/report.h"
#include "driver/state_report.h"
#include "ir/readable.h"
#include "ir/target_list.h"

namespace ingot {
namespace {

namespace json = llvm::json;

std::string paths_as_text(const Interface& whole) {
  std::string text = cat("\nThe figures above are the first path's.\n",
                         llvm::formatv("  {0,-12} {1,13} {2,13} {3,8}\n", "Path", "Arena", "Weights", "Kernels"));
  for (const auto& [target, interface] : llvm::zip(paths_of(whole.options().target), whole.paths())) {
    const Program& program = interface->program();
    text += llvm::formatv("  {0,-12} {1,13:N} {2,13:N} {3,8}\n", target.name, program.arena_bytes,
                          program.weight_bytes(), program.kernels().size());
  }
  return cat(text,
             llvm::formatv("  {0,-12} {1,13:N} {2,13:N}\n", "together", whole.arena_bytes(), whole.weight_bytes()));
}

/// Also makes the totals, which are the first path's, those of the whole output.
std::string with_paths_as_json(const std::string& report, const Interface& whole) {
  json::Array paths;
  for (const auto& [target, interface] : llvm::zip(paths_of(whole.options().target), whole.paths())) {
    const Program& program = interface->program();
    paths.push_back(json::Object{{"target", target.name},
                                 {"arena_bytes", program.arena_bytes},
                                 {"weight_bytes", program.weight_bytes()},
                                 {"kernel_count", program.kernels().size()}});
  }
  json::Value figures = llvm::cantFail(json::parse(report));
  json::Object& keys = *figures.getAsObject();
  keys["planned_ram_bytes"] = *keys.getInteger("planned_ram_bytes") + whole.arena_bytes() - whole.program().arena_bytes;
  keys["arena_bytes"] = whole.arena_bytes();
  keys["weight_bytes"] = whole.weight_bytes();
  keys["paths"] = std::move(paths);
  return print_json(figures);
}

}  // namespace

std::string describe_job(const Arguments& arguments, const Job& job, const Program& program,
                         const std::vector<LikelyState>& likely) {
  std::string report =
      describe_program(program, likely, arguments.target, arguments.read.library.get(), arguments.json);
  if (job.gradients) {
    report =
        join_reports(report, describe_program(job.gradients->backward, {}, arguments.target, nullptr, arguments.json),
                     shared_weight_bytes(*job.gradients, program), arguments.json);
  }
  if (!is_list(arguments.target)) return report;
  const EmitOptions options = emit_options(arguments, job, "model");
  const Interface whole(program, options);
  return arguments.json ? with_paths_as_json(report, whole) : report + paths_as_text(whole);
}

void inspect(const Arguments& arguments) {
  Job job{read(arguments)};
  const std::vector<LikelyState> likely = likely_states(job.model.graph);
  const Explainer explainer(arguments, job);
  const Program program = plan(arguments, job);
  if (!arguments.explained.empty()) {
    llvm::outs() << explainer.describe(program, job);
    return;
  }
  const std::string report = describe_job(arguments, job, program, likely);
  llvm::outs() << (arguments.json ? report : readable(report));
}

}  // namespace ingot
