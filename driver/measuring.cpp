#include "driver/measuring.h"

#include "driver/harness_call.h"
#include "driver/test_data.h"

namespace ingot {

Harness build_to_measure(const Arguments& arguments, Job& job) {
  const bool emulated = arguments.target.is_microcontroller();
  require(emulated || arguments.target.is_gpu() || runs_here(arguments.target), "this processor lacks ",
          arguments.target.name, ", so that code cannot be timed here; choose another --target");
  if (arguments.inputs.empty()) job.steps = {made_up_inputs(job.model.graph)};
  return build(arguments, job);
}

std::vector<Steps> calls_to_measure(const Job& job, const Harness& harness) {
  if (!job.gradients) return {job.steps};
  return {job.steps, Steps{backward_inputs(job, harness.run(0, job.steps[0]))}};
}

BenchReport begin_report(const Arguments& arguments, const Harness& harness, size_t model, const Steps& steps) {
  BenchReport report{harness.program(model), arguments.target, arguments.json};
  if (arguments.firmware.profile) {
    report.kernels = harness.profile(model, steps, arguments.seconds);
    report.sizes = sizes_of(report.program, steps.back());
  }
  return report;
}

}  // namespace ingot
