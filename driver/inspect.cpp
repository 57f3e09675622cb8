#include "driver/commands.h"
#include "driver/gradients.h"
#include "driver/job.h"
#include "driver/report.h"
#include "driver/state_report.h"

namespace ingot {

void inspect(const Arguments& arguments) {
  Job job{read(arguments)};
  const std::vector<LikelyState> likely = likely_states(job.model.graph);
  const Program program = plan(arguments, job);
  std::string report =
      describe_program(program, likely, arguments.target, arguments.read.library.get(), arguments.json);
  if (job.gradients) {
    report =
        join_reports(report, describe_program(job.gradients->backward, {}, arguments.target, nullptr, arguments.json),
                     shared_weight_bytes(*job.gradients, program), arguments.json);
  }
  llvm::outs() << report;
}

}  // namespace ingot
