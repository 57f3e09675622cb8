#include "driver/commands.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include <new>

#include "driver/bench_report.h"
#include "driver/compare.h"
#include "driver/custom.h"
#include "driver/dumps.h"
#include "driver/gpu.h"
#include "driver/gradients.h"
#include "driver/harness.h"
#include "driver/known_answer.h"
#include "driver/npz.h"
#include "driver/nvrtc.h"
#include "driver/report.h"
#include "driver/state_report.h"
#include "driver/steps.h"
#include "driver/test_data.h"
#include "driver/whole_signals.h"
#include "frontend/weights.h"
#include "ir/text.h"
#include "passes/ram.h"

namespace ingot {
namespace {

template <class... Parts>
void note(const Parts&... parts) {
  llvm::errs() << cat("ingot: note: ", parts..., '\n');
}

Model read(const Arguments& arguments, std::optional<std::vector<NamedTensor>> examples = std::nullopt) {
  ReadOptions options = arguments.read;
  options.examples = std::move(examples);
  options.whole_signals = options.examples && !options.hops.empty() && !arguments.steps;
  Model model = read_model(arguments.model, options);
  if (options.library && options.library->needs.evaluation) return model;  // It has been read and noted before.
  if (options.library && arguments.command != Command::Inspect)
    llvm::append_range(model.notes, unused_definitions(*options.library));
  for (const std::string& text : model.notes) note(text);
  return model;
}

/// Parts IN=OUT at the `=` that leaves an input before it and an output after it.
std::pair<std::string, std::string> in_place_pair(const Graph& graph, const std::string& text) {
  for (size_t at = text.find('='); at != std::string::npos; at = text.find('=', at + 1)) {
    std::pair pair{text.substr(0, at), text.substr(at + 1)};
    if (llvm::is_contained(graph.input_names, pair.first) && llvm::is_contained(graph.output_names, pair.second)) {
      return pair;
    }
  }
  fail("--in-place ", text, " does not name an input and an output; the inputs are ",
       join(graph.input_names, ", ", quote), " and the outputs ", join(graph.output_names, ", ", quote));
}

PipelineOptions pipeline_options(const Arguments& arguments, const Graph& graph) {
  PipelineOptions options{.target = arguments.target, .optimize = arguments.optimize, .disabled = arguments.disabled};
  options.max_ram = arguments.max_ram;
  options.ports_in_arena = arguments.io_in_arena;
  for (const std::string& text : arguments.in_place) options.in_place.push_back(in_place_pair(graph, text));
  if (!arguments.dump_folder.empty()) options.dump = DumpWriter(arguments.dump_folder);
  return options;
}

/// A model, and the inputs of each call that is to be made.
struct Job {
  Model model;
  Steps steps;
  std::optional<WholeSignals> signals;
  std::vector<NamedTensor> output_gradients;
  std::shared_ptr<const Gradients> gradients;  ///< Set by `plan`.
};

/// Uses up the model's graph.
Program plan(const Arguments& arguments, Job& job) {
  const PipelineOptions options = pipeline_options(arguments, job.model.graph);
  job.gradients = plan_gradients(job.model.graph, arguments.read, options);
  return run_pipeline(std::move(job.model.graph), options);
}

EmitOptions emit_options(const Arguments& arguments, const Job& job, const std::string& name) {
  return {name, arguments.target, print_options(arguments), job.model.hash, arguments.firmware, job.gradients};
}

EmittedModel emit(const Arguments& arguments, Job& job, const std::string& name) {
  Program program = plan(arguments, job);
  std::vector<SourceFile> files = emit_cpp(program, emit_options(arguments, job, name));
  return {name, std::move(program), std::move(files), arguments.firmware.profile};
}

/// With --grad, the backward function is model 1.
Harness build(const Arguments& arguments, Job& job) {
  const Board* board = board_for(arguments.target);
  if (arguments.target.is_gpu()) cuda_toolkit().require_ready(arguments.command == Command::Bench);
  const bool runs = board != nullptr || arguments.target.is_gpu() || runs_here(arguments.target);
  if (!runs) note("this processor lacks ", arguments.target.name, ", so the code is built through its portable path");
  std::vector<EmittedModel> models;
  models.push_back(emit(arguments, job, "model"));
  if (job.gradients) models.push_back(backward_model(models[0], *job.gradients));
  return {std::move(models), runs ? arguments.target.flags : Words{}, board,
          arguments.time_limit.value_or(kBoardTimeLimit)};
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

/// Without --inputs, there are no steps yet.
Job read_any_job(const Arguments& arguments) {
  return arguments.inputs.empty() ? Job{read(arguments)} : read_job(arguments, read_npz(arguments.inputs));
}

KnownAnswer work_out_answer(const Arguments& arguments, const Job& job) {
  // The user's implementations are tested against what they stand in for.
  Library* library = arguments.read.library.get();
  if (library != nullptr) library->needs.evaluation = true;
  const Job plain = library != nullptr ? read_any_job(arguments) : Job{};
  const Graph& graph = (library != nullptr ? plain : job).model.graph;
  return known_answer(graph, job.steps.empty() ? made_up_steps(graph) : job.steps,
                      {.target = arguments.target, .optimize = arguments.optimize, .disabled = arguments.disabled},
                      arguments.tolerance);
}

void compile(const Arguments& arguments) {
  Job job = read_any_job(arguments);
  const std::string name =
      arguments.name.empty() ? to_identifier(llvm::sys::path::stem(arguments.model)) : arguments.name;
  const auto known = arguments.self_test ? std::optional(work_out_answer(arguments, job)) : std::nullopt;
  EmittedModel emitted = emit(arguments, job, name);
  if (known)
    llvm::append_range(emitted.files, emit_self_test(emitted.program, emit_options(arguments, job, name), *known));
  replace_files(arguments.output_folder, emitted.files);
  remove_stale_sources(arguments.output_folder, name, emitted.files);
  for (const SourceFile& file : emitted.files) llvm::outs() << path_in(arguments.output_folder, file.name) << '\n';
  if (arguments.check)
    llvm::outs() << check_with_nvrtc(path_in(arguments.output_folder, name + "_kernels.cuh"), arguments.architectures);
  if (!arguments.target.flags.empty()) note("for full speed, build with -O2 ", join(arguments.target.flags, " "));
}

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

void run(const Arguments& arguments) {
  Job job = read_job(arguments, read_npz(arguments.inputs));
  write_npz(arguments.outputs, run_job(arguments, job));
}

bool verify_one(const Arguments& arguments, const DataSet& data) {
  // Each data set has a build of its own, because it may bind other sizes.
  Job job = read_job(arguments, data.inputs);
  std::vector<std::string> names = job.model.graph.output_names;
  std::erase_if(names, [&](const std::string& name) { return job.model.graph.is_state_output(name); });
  llvm::append_range(
      names, frontend::gradient_names(job.model.graph, frontend::named_by(arguments.read.grads, job.model.graph)));
  const std::vector<Tensor> expected = expected_outputs(data, names);
  const std::vector<NamedTensor> outputs = run_job(arguments, job);
  bool all_match = true;
  for (const auto& [output, answer] : llvm::zip(outputs, expected)) {
    const auto compared = [&job, &name = output.name](const Tensor& x) {
      return job.signals ? job.signals->settled_part(name, x) : x;
    };
    const auto [matches, summary] = compare_tensors(
        compared(output.tensor), compared(from_storage(answer, output.tensor.dtype())), arguments.tolerance);
    llvm::outs() << (matches ? "ok       " : "MISMATCH ") << quote(output.name) << ": " << summary << '\n';
    all_match &= matches;
  }
  return all_match;
}

bool verify(const Arguments& arguments) {
  if (arguments.test_data.empty()) {
    return verify_one(arguments, {arguments.expected, read_npz(arguments.inputs), read_npz(arguments.expected)});
  }
  bool all_match = true;
  for (const DataSet& data : read_onnx_test_data(arguments.test_data, read_onnx_outline(arguments.model))) {
    llvm::outs() << data.path << ":\n";
    all_match &= verify_one(arguments, data);
  }
  return all_match;
}

std::string measure(const Arguments& arguments, const Harness& harness, size_t model, const Steps& steps) {
  BenchReport report{harness.program(model), arguments.target, arguments.json};
  if (arguments.firmware.profile) report.kernels = harness.profile(model, steps, arguments.seconds);
  if (arguments.target.is_gpu()) report.start = harness.time_start(model, steps);
  if (!arguments.target.is_microcontroller()) return report.describe(harness.time(model, steps, arguments.seconds));
  const BoardCost cost = harness.count(model, steps);
  const int64_t allowed = ram_of(harness.program(model), arguments.target).stack;
  if (arguments.max_ram && cost.stack_bytes > allowed)
    note("the stack took ", cost.stack_bytes, " bytes, but --max-ram allows only ", allowed, " for it");
  return report.describe(cost);
}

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

void opt(const Arguments& arguments) {
  Model model = read(arguments);
  const PipelineOptions options = pipeline_options(arguments, model.graph);
  if (!arguments.read.grads.empty()) model.graph = backward_of(model.graph, arguments.read, options).graph;
  llvm::outs() << run_passes(std::move(model.graph), arguments.passes, options);
}

Exit run_command(Arguments arguments) {
  if (arguments.command != Command::Stub) arguments.read.library = load_library(arguments);
  switch (arguments.command) {
    case Command::Compile: compile(arguments); break;
    case Command::Inspect: inspect(arguments); break;
    case Command::Run: run(arguments); break;
    case Command::Verify: return verify(arguments) ? Exit::Done : Exit::Refused;
    case Command::Bench: bench(arguments); break;
    case Command::Opt: opt(arguments); break;
    case Command::Stub: write_stubs(arguments); break;
    case Command::Audit: return audit(arguments) ? Exit::Done : Exit::Refused;
  }
  return Exit::Done;
}

Exit refuse(llvm::StringRef message) {
  llvm::outs().flush();
  llvm::errs() << "ingot: error: " << message.rtrim() << '\n';
  return Exit::Refused;
}

}  // namespace

Exit run_program(int argc, const char* const* argv) {
  try {
    const std::variant<Arguments, Exit> parsed = parse_arguments(argc, argv);
    if (const Exit* status = std::get_if<Exit>(&parsed)) return *status;
    return run_command(std::get<Arguments>(parsed));
  } catch (const Error& error) {
    return refuse(error.what());
  } catch (const std::bad_alloc&) {
    return refuse("there is not enough memory");
  } catch (const std::exception& error) {
    return refuse(cat("a fault in Ingot itself: ", error.what()));
  }
}

}  // namespace ingot
