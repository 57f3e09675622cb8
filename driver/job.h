// The steps that commands share: from the arguments to a model, a program, source and a built harness.
#pragma once

#include "driver/arguments.h"
#include "driver/harness.h"
#include "driver/progress.h"
#include "driver/whole_signals.h"
#include "passes/pipeline.h"

namespace ingot {

struct LikelyState;

class Inquiry;

/// A model, and the inputs of each call that is to be made.
struct Job {
  Model model;
  Steps steps;
  std::optional<WholeSignals> signals;
  std::vector<NamedTensor> output_gradients;
  std::shared_ptr<const Gradients> gradients;            ///< Set by `plan`.
  std::shared_ptr<const std::vector<Path>> later_paths;  ///< Likewise.
  Inquiry* inquiry = nullptr;                            ///< If set, it records the passes and the emitted functions.
};

Model read(const Arguments& arguments, std::optional<std::vector<NamedTensor>> examples = std::nullopt);
Job read_job(const Arguments& arguments, const std::vector<NamedTensor>& arrays);
/// Without --inputs, there are no steps yet.
Job read_any_job(const Arguments& arguments);

/// The job again, with graphs in place of the user's C++ wherever there are any. Nothing without --ops.
std::optional<Job> read_stand_in(const Arguments& arguments, const std::function<Job()>& read_again);

/// --name, or else one after the model's file.
std::string model_name(const Arguments& arguments);
PipelineOptions pipeline_options(const Arguments& arguments, const Graph& graph);
EmitOptions emit_options(const Arguments& arguments, const Job& job, const std::string& name);

/// Uses up the model's graph, as do those below.
Program plan(const Arguments& arguments, Job& job);
EmittedModel emit(const Arguments& arguments, Job& job, const std::string& name);
/// With --grad, the backward function is model 1.
Harness build(const Arguments& arguments, Job& job);
/// With the compiler and the flags that the target needs on this machine.
Harness build_for(const Target& target, std::vector<EmittedModel> models, unsigned time_limit);
std::vector<NamedTensor> run_job(const Arguments& arguments, Job& job);

/// What `inspect` prints of a planned job.
std::string describe_job(const Arguments& arguments, const Job& job, const Program& program,
                         const std::vector<LikelyState>& likely);

std::vector<Tensor> backward_inputs(const Job& job, const std::vector<NamedTensor>& outputs);

}  // namespace ingot
