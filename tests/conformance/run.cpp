#include "tests/conformance/run.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/JSON.h>

#include <atomic>
#include <cmath>
#include <filesystem>
#include <future>

#include "driver/harness.h"
#include "driver/test_data.h"
#include "frontend/custom/library.h"
#include "frontend/read_model.h"
#include "ir/evaluate.h"

namespace ingot::conformance {
namespace {

constexpr size_t kCasesPerBuild = 60;

/// One data set of a case. It has a model of its own, because it may bind other sizes.
struct Trial {
  Case* owner;
  std::vector<Tensor> inputs;
  std::vector<Tensor> expected;
  EmittedModel emitted;
};

struct Tolerance {
  double relative = 1e-3;
  double absolute = 1e-7;
};

Tolerance tolerance_of(const Case& each) {
  const Tolerance usual;
  const std::string path = path_in(each.folder, "data.json");
  if (!std::filesystem::exists(path)) return usual;
  const llvm::json::Value settings = llvm::cantFail(llvm::json::parse(read_file(path)));
  return {settings.getAsObject()->getNumber("rtol").value_or(usual.relative),
          settings.getAsObject()->getNumber("atol").value_or(usual.absolute)};
}

/// As `numpy.testing.assert_allclose` for floats.
bool matches(const Tensor& got, const Tensor& expected, int64_t position, Tolerance tolerance) {
  if (!is_float(got.dtype())) return got.as_int(position) == expected.as_int(position);
  const double a = got.as_double(position);
  const double b = expected.as_double(position);
  if (!std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
  return std::abs(a - b) <= tolerance.absolute + tolerance.relative * std::abs(b);
}

void check(const Trial& trial, const std::vector<Tensor>& outputs) {
  const Tolerance tolerance = tolerance_of(*trial.owner);
  for (const auto& [k, got, expected] : llvm::enumerate(outputs, trial.expected)) {
    require(got.type() == expected.type(), "output ", k, " is ", got.type(), ", not ", expected.type());
    for (int64_t i = 0; i < got.size(); ++i) {
      if (matches(got, expected, i, tolerance)) continue;
      trial.owner->detail = cat("element ", i, " is ", print_element(got, i), ", not ", print_element(expected, i));
      fail("output ", k, " differs from the stored answer");
    }
  }
}

/// Whatever goes wrong is that case's failure.
void attempt(Case& each, llvm::function_ref<void()> step) {
  try {
    step();
  } catch (const std::exception& error) {
    llvm::StringRef message = llvm::StringRef(error.what()).split(frontend::custom::kHowToDefine).first;
    if (message.consume_front(each.folder)) message = message.split(": ").second;
    if (each.passed()) each.failure = message;
  }
}

void for_each_trial(Case& each, llvm::function_ref<void(Trial, Graph)> visit) {
  attempt(each, [&] {
    for (const DataSet& data : read_onnx_test_data(each.folder, each.outline)) {
      Model model = read_model(each.model_path(), {.examples = data.inputs});
      each.bound |= !model.bound.empty();
      Trial trial{&each, model.inputs, expected_outputs(data, model.graph.output_names)};
      visit(std::move(trial), std::move(model.graph));
    }
  });
}

/// Halves a batch that does not build, until the cases at fault stand alone.
void build_and_run(std::span<Trial> trials, const Target& target) {
  if (trials.empty()) return;
  std::vector<EmittedModel> models;
  for (const Trial& trial : trials) models.push_back(trial.emitted);
  std::optional<Harness> harness;
  try {
    const Board* board = board_for(target);
    // The time limit is an alarm, which two threads cannot share.
    harness.emplace(std::move(models), board != nullptr || runs_here(target) ? target.flags : Words{}, board, 0);
  } catch (const Error& error) {
    if (trials.size() == 1) {
      trials[0].owner->failure = "the emitted code does not build";
      trials[0].owner->detail = error.what();
      return;
    }
    build_and_run(trials.first(trials.size() / 2), target);
    return build_and_run(trials.subspan(trials.size() / 2), target);
  }
  for (size_t k = 0; k < trials.size(); ++k) {
    attempt(*trials[k].owner, [&] {
      std::vector<Tensor> outputs;
      for (const NamedTensor& output : harness->run(k, trials[k].inputs)) outputs.push_back(output.tensor);
      check(trials[k], outputs);
    });
  }
}

void run_batch(std::span<Case> cases, const PipelineOptions& options) {
  std::vector<Trial> trials;
  for (Case& each : cases) {
    for_each_trial(each, [&](Trial trial, Graph graph) {
      EmittedModel& emitted = trial.emitted;
      emitted.name = to_identifier(cat("case", trials.size(), "_", each.name));
      emitted.program = run_pipeline(std::move(graph), options);
      emitted.files = emit_cpp(emitted.program, {emitted.name, options.target});
      trials.push_back(std::move(trial));
    });
  }
  build_and_run(trials, options.target);
}

}  // namespace

void evaluate_cases(std::span<Case> cases) {
  for (Case& each : cases) {
    for_each_trial(each, [](const Trial& trial, const Graph& graph) { check(trial, evaluate(graph, trial.inputs)); });
  }
}

void run_cases(std::span<Case> cases, const PipelineOptions& options) {
  const TemporaryFolder outermost;  // So that Ctrl-C is handled alike, in whatever order the others come and go.
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t first = 0; (first = next.fetch_add(kCasesPerBuild)) < cases.size();) {
      llvm::errs() << cat(first, " of ", cases.size(), ": ", cases[first].name, "\n");
      run_batch(cases.subspan(first, std::min(kCasesPerBuild, cases.size() - first)), options);
    }
  };
  std::future<void> second = std::async(std::launch::async, work);
  work();
  second.get();
}

}  // namespace ingot::conformance
