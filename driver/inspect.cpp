#include "driver/commands.h"
#include "driver/gradients.h"
#include "driver/inspecting/explain.h"
#include "driver/job.h"
#include "driver/paths.h"
#include "driver/report.h"
#include "driver/state_report.h"
#include "ir/readable.h"

namespace ingot {

std::string describe_job(const Arguments& arguments, const Job& job, const Program& program,
                         const std::vector<LikelyState>& likely) {
  std::string report =
      describe_program(program, likely, arguments.target, arguments.read.library.get(), arguments.json);
  if (job.gradients) {
    report =
        join_reports(report, describe_program(job.gradients->backward, {}, arguments.target, nullptr, arguments.json),
                     shared_weight_bytes(*job.gradients, program), arguments.json);
  }
  return add_paths_to_report(report, program, emit_options(arguments, job, "model"), arguments.json);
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
