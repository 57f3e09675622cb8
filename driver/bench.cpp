#include "driver/bench_report.h"
#include "driver/commands.h"
#include "driver/gradients.h"
#include "driver/job.h"
#include "driver/test_data.h"
#include "passes/ram.h"

namespace ingot {
namespace {

Bindings sizes_in(const Program& program, const std::vector<Tensor>& inputs) {
  std::vector<Type> declared, given;
  for (const int id : program.inputs) declared.push_back(program.buffers[id].type);
  for (const Tensor& input : inputs) given.push_back(input.type());
  return bind_sizes(program.sizes, declared, given);
}

std::string measure(const Arguments& arguments, const Harness& harness, size_t model, const Steps& steps) {
  BenchReport report{harness.program(model), arguments.target, arguments.json};
  if (arguments.firmware.profile) {
    report.kernels = harness.profile(model, steps, arguments.seconds);
    report.sizes = sizes_in(report.program, steps.back());
  }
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
  const bool emulated = arguments.target.is_microcontroller();
  require(emulated || arguments.target.is_gpu() || runs_here(arguments.target), "this processor lacks ",
          arguments.target.name, ", so that code cannot be timed here; choose another --target");
  Job job = read_any_job(arguments);
  if (arguments.inputs.empty()) job.steps = {made_up_inputs(job.model.graph)};
  const Harness harness = build(arguments, job);
  std::string report = measure(arguments, harness, 0, job.steps);
  if (job.gradients) {
    report = join_reports(report, measure(arguments, harness, 1, {backward_inputs(job, harness.run(0, job.steps[0]))}),
                          shared_weight_bytes(*job.gradients, harness.program(0)), arguments.json);
  }
  llvm::outs() << report;
}

}  // namespace ingot
