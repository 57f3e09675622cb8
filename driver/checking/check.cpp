#include "driver/checking/check.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "driver/checking/trace.h"
#include "driver/progress.h"
#include "frontend/stream/copier.h"
#include "ir/evaluate_steps.h"
#include "ir/extern.h"

namespace ingot {
namespace {

/// The user has asked for products of shorter numbers, whose rounding is no fault.
double least_tolerance_of(const Target& target) {
  constexpr double kRoundings = 4;
  const auto of = [](Precision precision) {
    const bool has_ten_bits = precision == Precision::F16 || precision == Precision::Tf32;
    const bool is_fine = precision == Precision::F32 || precision == Precision::Int24;
    return is_fine ? 0 : least_tolerance(has_ten_bits ? DType::F16 : DType::BF16);
  };
  return kRoundings * std::max(of(target.precision), of(target.stored_weights));
}

/// Of the first step that differs, or else of the one that comes nearest to it.
struct Difference {
  Comparison comparison;
  size_t last_wrong_step = 0;
};

// As with stacked arrays, the largest value of all steps sets the scale.
Difference compare_output(const StepOutputs& got, const Steps& expected, size_t output, double tolerance) {
  double allowed = 0;
  for (const std::vector<Tensor>& step : expected) allowed = std::max(allowed, allowed_error(step[output], tolerance));
  std::optional<Comparison> shown;
  size_t last_wrong = 0;
  for (size_t step = 0; step < expected.size(); ++step) {
    Comparison own = compare_within(got[step][output].tensor, expected[step][output], allowed);
    if (!own.matches) last_wrong = step;
    if (!own.matches && expected.size() > 1) own.summary = cat("at step ", step, ", ", own.summary);
    if (!shown || (shown->matches && (!own.matches || own.largest_error > shown->largest_error))) shown = own;
  }
  return {shown.value_or(Comparison{true}), last_wrong};
}

Steps evaluate_subject(const Subject& subject) {
  for_each_node(subject.evaluated().body, [](const Node& node) {
    if (node.callee)
      fail("the evaluator cannot run ", node.callee->op, ", which is only C++; also define it as a graph, or give the ",
           "right outputs with --expected");
  });
  const Progress progress("evaluating the graph");
  try {
    return evaluate_steps(subject.evaluated(), subject.steps);
  } catch (const Error& error) {
    fail("the model fails on these inputs in the evaluator too: ", error.what(), "; give others with --inputs");
  }
}

bool differs_alike(const Verdict& a, const Verdict& b) {
  const auto summary = [](const auto& output) { return output.second.summary; };
  return std::ranges::equal(a.outputs, b.outputs, {}, summary, summary);
}

}  // namespace

Checker::Checker(Subject subject) : subject_(std::move(subject)), expected_(evaluate_subject(subject_)) {
  subject_.tolerance = std::max(subject_.tolerance, least_tolerance_of(subject_.options.target));
}

Verdict Checker::check(const PipelineOptions& options, const Verdict* known_wrong) const {
  Program program;
  try {
    const Progress progress("optimizing");
    program = run_pipeline(frontend::Copier().copy(*subject_.graph), options);
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
  const Harness harness = build_program(std::move(program), options.target, subject_.time_limit);
  return judge([&] { return harness.run_steps(0, subject_.steps); }, options, known_wrong);
}

Verdict Checker::judge(const std::function<StepOutputs()>& run, const PipelineOptions& options,
                       const Verdict* known_wrong) const {
  StepOutputs got;
  try {
    got = run();
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
  Verdict verdict{.passes = true};
  size_t steps_to_trace = 0;
  for (size_t k = 0; k < got.at(0).size(); ++k) {
    const auto [comparison, last_wrong_step] = compare_output(got, expected_, k, subject_.tolerance);
    verdict.outputs.emplace_back(got[0][k].name, comparison);
    verdict.passes &= comparison.matches;
    steps_to_trace = std::max(steps_to_trace, last_wrong_step + 1);
  }
  if (verdict.passes || (known_wrong != nullptr && differs_alike(verdict, *known_wrong))) return verdict;
  try {
    got.resize(steps_to_trace);
    verdict.first = first_divergence(subject_, options, got);
    verdict.passes = !verdict.first;
  } catch (const Error& error) {
    verdict.not_found = error.what();
  }
  return verdict;
}

}  // namespace ingot
