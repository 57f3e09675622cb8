#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <cmath>

#include "driver/checking/describe.h"
#include "driver/commands.h"
#include "driver/gradients.h"
#include "driver/job.h"
#include "driver/known_answer.h"
#include "driver/npz.h"
#include "driver/paths.h"
#include "driver/steps.h"
#include "driver/test_data.h"
#include "frontend/fit_array.h"
#include "frontend/stream/copier.h"
#include "frontend/weights.h"
#include "ir/readable.h"
#include "ir/target_list.h"

namespace ingot {
namespace {

void print(const std::string& text) { (llvm::outs() << readable(text)).flush(); }

Job read_inputs(const Arguments& arguments, const std::optional<std::vector<NamedTensor>>& inputs) {
  return inputs ? read_job(arguments, *inputs) : Job{read(arguments)};
}

Subject subject_of(const Arguments& arguments, const Graph& graph, const Graph* stand_in, Steps steps) {
  Arguments undumped = arguments;
  undumped.dump_folder.clear();
  // Of a list of targets, it is the path that runs here whose tensors and rewrites matter.
  PipelineOptions options = pipeline_options(undumped, graph);
  if (is_list(arguments.target))
    options.target = running_path(arguments.target).value_or(paths_of(arguments.target).back());
  return {
      &graph, std::move(steps), options, arguments.tolerance, stand_in, arguments.time_limit.value_or(kBoardTimeLimit)};
}

bool report(const Arguments& arguments, const Checker& checker, const Verdict& verdict) {
  print(describe_verdict(verdict, checker.subject(), [&] { return read_outline(arguments.model, arguments.read); }));
  if (!verdict.passes && arguments.bisect) print(describe_culprit(bisect(checker, verdict)));
  if (!verdict.passes && !arguments.bisect) note("--bisect finds the pass and the rewrite that are responsible");
  return verdict.passes;
}

bool backward_as_evaluated(Arguments arguments, const Job& job, const Subject& forward, const Harness& harness,
                           const std::vector<NamedTensor>& outputs) {
  arguments.in_place.clear();
  const auto backward = [&](const Graph& graph) { return backward_of(graph, arguments.read, forward.options).graph; };
  const Graph graph = backward(*forward.graph), stand_in = forward.stand_in ? backward(*forward.stand_in) : Graph{};
  const Steps steps = {backward_inputs(job, outputs)};
  const Checker checker(subject_of(arguments, graph, forward.stand_in ? &stand_in : nullptr, steps));
  return report(arguments, checker, checker.judge([&] { return harness.run_steps(1, steps); }));
}

/// NaN matches NaN, so noise outside a model's domain would pass whatever the code did.
void note_outputs_without_numbers(const std::vector<NamedTensor>& outputs) {
  for (const NamedTensor& output : outputs) {
    const Tensor& tensor = output.tensor;
    const auto is_number = [&](int64_t k) { return !std::isnan(tensor.as_double(k)); };
    if (tensor.size() > 0 && llvm::none_of(llvm::seq(tensor.size()), is_number))
      note(cat("output '", output.name, "' is all NaN, which checks little; give --inputs for which it has numbers"));
  }
}

bool as_evaluated(const Arguments& arguments, const std::optional<std::vector<NamedTensor>>& inputs) {
  Job job = read_inputs(arguments, inputs);
  const Graph graph = frontend::Copier().copy(job.model.graph);
  if (!inputs) {
    note("there is no --inputs, so the inputs are made up");
    job.steps = made_up_steps(graph);
  }
  const std::optional<Job> plain = read_stand_in(arguments, [&] { return read_inputs(arguments, inputs); });
  const Checker checker(subject_of(arguments, graph, plain ? &plain->model.graph : nullptr, job.steps));
  try {
    const Harness harness = build(arguments, job);
    StepOutputs outputs;
    if (!report(arguments, checker, checker.judge([&] { return outputs = harness.run_steps(0, job.steps); })))
      return false;
    note_outputs_without_numbers(outputs.back());
    return !job.gradients || backward_as_evaluated(arguments, job, checker.subject(), harness, outputs[0]);
  } catch (const Error& error) {
    // A validator has caught a wrong rewrite before it could be run.
    if (!llvm::StringRef(error.what()).starts_with("internal error")) throw;
    return report(arguments, checker, {.failure = error.what()});
  }
}

/// NumPy computes answers in 64 bits unless it is told otherwise.
Tensor as_answer(const Tensor& answer, const NamedTensor& output) {
  const DType wanted = output.tensor.dtype();
  if (answer.dtype() != DType::F64 || !is_float(wanted)) return from_storage(answer, wanted);
  std::vector<std::string> notes;
  const Tensor fitted = frontend::fit_array(answer, wanted, cat("the array for output '", output.name, "'"), notes);
  for (const std::string& text : notes) note(text);
  return fitted;
}

bool as_expected(const Arguments& arguments, const DataSet& data) {
  // Each data set has a build of its own, because it may bind other sizes.
  Job job = read_job(arguments, data.inputs);
  std::vector<std::string> names = open_outputs(job.model.graph);
  llvm::append_range(
      names, frontend::gradient_names(job.model.graph, frontend::named_by(arguments.read.grads, job.model.graph)));
  const std::vector<Tensor> expected = expected_outputs(data, names);
  const std::vector<NamedTensor> outputs = run_job(arguments, job);
  bool all_match = true;
  for (const auto& [output, answer] : llvm::zip(outputs, expected)) {
    const auto compared = [&job, &name = output.name](const Tensor& x) {
      return job.signals ? job.signals->settled_part(name, x) : x;
    };
    const Comparison comparison =
        compare_tensors(compared(output.tensor), compared(as_answer(answer, output)), arguments.tolerance);
    print(describe_output(output.name, comparison, comparison.matches));
    all_match &= comparison.matches;
  }
  if (all_match) return true;
  if (!arguments.bisect) {
    note("--bisect compares with the evaluator too, and finds the tensor and the rewrite where they part");
    return false;
  }
  print("Against the evaluator:\n");
  if (as_evaluated(arguments, data.inputs))
    print("No rewrite is responsible: the expected outputs differ from the model as Ingot reads it.\n");
  return false;
}

}  // namespace

bool verify(const Arguments& arguments) {
  if (!arguments.expected.empty())
    return as_expected(arguments, {join(arguments.expected), read_npz(arguments.inputs), read_npz(arguments.expected)});
  if (arguments.test_data.empty())
    return as_evaluated(arguments, arguments.inputs.empty() ? std::nullopt : std::optional(read_npz(arguments.inputs)));
  bool all_match = true;
  for (const DataSet& data : read_onnx_test_data(arguments.test_data, read_onnx_outline(arguments.model))) {
    print(data.path + ":\n");
    all_match &= as_expected(arguments, data);
  }
  return all_match;
}

}  // namespace ingot
