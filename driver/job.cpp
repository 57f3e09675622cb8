#include "driver/job.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SaveAndRestore.h>

#include "driver/custom.h"
#include "driver/dumps.h"
#include "driver/gpu.h"
#include "driver/gradients.h"
#include "driver/inspecting/inquiry.h"
#include "driver/linked_weights.h"
#include "driver/npz.h"
#include "driver/paths.h"
#include "driver/steps.h"
#include "frontend/weights.h"
#include "ir/suggest.h"
#include "ir/target_list.h"
#include "ir/text.h"

namespace ingot {
namespace {

/// Parts IN=OUT at the `=` that leaves an input before it and an output after it.
std::pair<std::string, std::string> in_place_pair(const Graph& graph, const std::string& text) {
  for (size_t at = text.find('='); at != std::string::npos; at = text.find('=', at + 1)) {
    std::pair pair{text.substr(0, at), text.substr(at + 1)};
    if (llvm::is_contained(graph.input_names, pair.first) && llvm::is_contained(graph.output_names, pair.second)) {
      return pair;
    }
  }
  const auto [input, output] = llvm::StringRef(text).split('=');
  const std::string meant = did_you_mean(input, graph.input_names);
  fail("--in-place ", text, " does not name an input and an output; the inputs are ",
       join(graph.input_names, ", ", quote), " and the outputs ", join(graph.output_names, ", ", quote),
       meant.empty() ? did_you_mean(output, graph.output_names) : meant);
}

bool can_run(const Target& target) { return board_for(target) != nullptr || target.is_gpu() || runs_here(target); }

}  // namespace

Model read(const Arguments& arguments, std::optional<std::vector<NamedTensor>> examples) {
  ReadOptions options = arguments.read;
  options.examples = std::move(examples);
  options.whole_signals = options.examples && !options.hops.empty() && !arguments.steps;
  const Progress progress("reading the model");
  Model model = read_model(arguments.model, options);
  if (options.library && options.library->needs.evaluation) return model;  // It has been read and noted before.
  if (options.library && arguments.command != Command::Inspect)
    llvm::append_range(model.notes, unused_definitions(*options.library));
  for (const std::string& text : model.notes) note(text);
  return model;
}

std::string model_name(const Arguments& arguments) {
  if (!arguments.name.empty()) return arguments.name;
  const std::string name = to_identifier(llvm::sys::path::stem(arguments.model));
  // <unistd.h> would give X_OK and its kin other values.
  return Names{"f", "r", "w", "x"}.contains(name) ? name + "_model" : name;
}

PipelineOptions pipeline_options(const Arguments& arguments, const Graph& graph) {
  PipelineOptions options{
      .target = first_path(arguments.target), .optimize = arguments.optimize, .disabled = arguments.disabled};
  options.max_ram = arguments.max_ram;
  options.ports_in_arena = arguments.io_in_arena;
  options.external_weights = arguments.external_weights;
  for (const std::string& text : arguments.in_place) options.in_place.push_back(in_place_pair(graph, text));
  if (!arguments.dump_folder.empty()) dump_into(arguments.dump_folder, arguments.dump_dot, options);
  return options;
}

Program plan(const Arguments& arguments, Job& job) {
  const Progress progress("optimizing");
  PipelineOptions options = pipeline_options(arguments, job.model.graph);
  if (job.inquiry != nullptr) job.inquiry->attach(options);
  job.later_paths = plan_later_paths(job.model.graph, arguments.target, arguments.read, options);
  job.gradients = plan_gradients(job.model.graph, arguments.read, options);
  return run_pipeline(std::move(job.model.graph), options);
}

EmitOptions emit_options(const Arguments& arguments, const Job& job, const std::string& name) {
  return {name,
          arguments.target,
          print_options(arguments),
          job.model.hash,
          arguments.firmware,
          job.gradients,
          arguments.external_weights,
          "",
          job.later_paths};
}

EmittedModel emit(const Arguments& arguments, Job& job, const std::string& name) {
  Program program = plan(arguments, job);
  std::vector<SourceFile> files = emit_cpp(program, emit_options(arguments, job, name));
  return {name, std::move(program), std::move(files), arguments.firmware.profile};
}

Harness build(const Arguments& arguments, Job& job) {
  if (arguments.target.is_gpu()) cuda_toolkit().require_ready(arguments.command == Command::Bench);
  if (!can_run(arguments.target))
    note("this processor lacks ", arguments.target.name, ", so the code is built through its portable path");
  std::vector<EmittedModel> models;
  models.push_back(emit(arguments, job, "model"));
  if (!arguments.weights_file.empty()) swap_weights(models[0].files, arguments.weights_file);
  follow_running_path(arguments.target, job.later_paths.get(), models[0], job.gradients);
  if (job.gradients) models.push_back(backward_model(models[0], *job.gradients));
  return build_for(arguments.target, std::move(models), arguments.time_limit.value_or(kBoardTimeLimit));
}

Harness build_for(const Target& target, std::vector<EmittedModel> models, unsigned time_limit) {
  return {std::move(models), can_run(target) ? target.flags : Words{}, board_for(target), time_limit};
}

Job read_job(const Arguments& arguments, const std::vector<NamedTensor>& arrays) {
  Job job{read(arguments, arguments.steps ? first_step(arrays) : arrays)};
  job.output_gradients = arrays_left_over(job.model, arrays);
  llvm::append_range(job.model.inputs, take_weights(job.model.graph, job.output_gradients));
  job.steps = arguments.steps ? all_steps(job.model, arrays) : Steps{job.model.inputs};
  if (arguments.steps || arguments.read.hops.empty()) return job;
  job.steps = job.signals.emplace(job.model).steps();
  for (const std::string& text : job.signals->notes()) note(text);
  return job;
}

Job read_any_job(const Arguments& arguments) {
  return arguments.inputs.empty() ? Job{read(arguments)} : read_job(arguments, read_npz(arguments.inputs));
}

std::optional<Job> read_stand_in(const Arguments& arguments, const std::function<Job()>& read_again) {
  Library* library = arguments.read.library.get();
  if (library == nullptr) return std::nullopt;
  const llvm::SaveAndRestore evaluation(library->needs.evaluation, true);
  return read_again();
}

std::vector<Tensor> backward_inputs(const Job& job, const std::vector<NamedTensor>& outputs) {
  std::vector<std::string> notes;
  std::vector<Tensor> inputs = job.steps[0];
  llvm::append_range(inputs, output_gradients(*job.gradients, outputs, job.output_gradients, notes));
  for (const std::string& text : notes) note(text);
  return inputs;
}

std::vector<NamedTensor> run_job(const Arguments& arguments, Job& job) {
  const Harness harness = build(arguments, job);
  auto outputs = harness.run_steps(0, job.steps);
  if (job.gradients) llvm::append_range(outputs[0], harness.run(1, backward_inputs(job, outputs[0])));
  return job.signals ? job.signals->join(outputs) : arguments.steps ? stack_steps(outputs) : outputs[0];
}

}  // namespace ingot
