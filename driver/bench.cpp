#include "driver/commands.h"
#include "driver/gradients.h"
#include "driver/measuring.h"
#include "passes/ram.h"

namespace ingot {
namespace {

std::string measure(const Arguments& arguments, const Harness& harness, size_t model, const Steps& steps) {
  BenchReport report = begin_report(arguments, harness, model, steps);
  if (arguments.target.is_gpu()) report.start = harness.time_start(model, steps);
  if (!arguments.target.is_microcontroller()) return report.describe(harness.time(model, steps, arguments.seconds));
  const BoardCost cost = harness.count(model, steps);
  const int64_t allowed = ram_of(harness.program(model), arguments.target).stack;
  if (arguments.max_ram && cost.stack_bytes > allowed)
    note("the stack took ", cost.stack_bytes, " bytes, but --max-ram allows only ", allowed, " for it");
  return report.describe(cost);
}

}  // namespace

void bench(const Arguments& arguments) {
  Job job = read_any_job(arguments);
  const Harness harness = build_to_measure(arguments, job);
  const std::vector<Steps> calls = calls_to_measure(job, harness);
  std::string report = measure(arguments, harness, 0, calls[0]);
  if (job.gradients) {
    report = join_reports(report, measure(arguments, harness, 1, calls[1]),
                          shared_weight_bytes(*job.gradients, harness.program(0)), arguments.json);
  }
  llvm::outs() << report;
}

}  // namespace ingot
