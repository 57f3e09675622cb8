#include "tests/random/tester.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/xxhash.h>

#include "codegen/files.h"
#include "codegen/paths.h"
#include "driver/checking/check.h"
#include "driver/checking/describe.h"
#include "driver/job.h"
#include "frontend/stream/copier.h"

namespace ingot {
namespace {

using Kind = Finding::Kind;

struct Compiled {
  Checker checker;
  EmittedModel model;
  Finding* finding;
};

/// Whether the work ends well. An error or a crash becomes the finding.
bool survives(Finding& finding, Kind otherwise, llvm::function_ref<void()> work) {
  llvm::CrashRecoveryContext::Enable();
  const bool returned = llvm::CrashRecoveryContext().RunSafely([&] {
    try {
      work();
    } catch (const std::exception& error) {
      finding = {otherwise, error.what()};
    }
  });
  if (!returned) finding = {otherwise, "the compiler crashed"};
  return !finding.fails();
}

std::optional<Compiled> compile(const Trial& trial, Finding& finding) {
  std::optional<Checker> checker;
  EmittedModel model{trial.name};
  const auto evaluate = [&] { checker.emplace(Subject{trial.graph.get(), trial.steps, trial.options}); };
  const auto emit = [&] {
    model.program = run_pipeline(frontend::Copier().copy(*trial.graph), trial.options);
    model.files = emit_cpp(model.program, {model.name, trial.options.target});
  };
  if (!survives(finding, Kind::Invalid, evaluate) || !survives(finding, Kind::Refused, emit)) return std::nullopt;
  return Compiled{std::move(*checker), std::move(model), &finding};
}

Finding judge(const Checker& checker, const Harness& harness, size_t model) {
  const Verdict verdict = checker.judge([&] { return harness.run_steps(model, checker.subject().steps); });
  if (!verdict.failure.empty()) return {Kind::Stopped, verdict.failure};
  if (llvm::all_of(verdict.outputs, [](const auto& output) { return output.second.matches; })) return {};
  return {verdict.passes ? Kind::Rounding : Kind::Wrong,
          describe_verdict(verdict, checker.subject(), [] { return std::vector<NodeOutline>{}; })};
}

// Most of a build goes into each model's own copy of the runtime's templates, so all but one model in 16 use one copy.
void share_runtime(std::vector<EmittedModel>& models, const Target& target) {
  std::string sources;
  for (EmittedModel& model : models) {
    if (llvm::xxh3_64bits(model.name) % 16 == 0) continue;
    sources += std::ranges::find(model.files, model.name + ".cpp", &SourceFile::name)->text;
    std::ranges::find(model.files, model.name + "_runtime.h", &SourceFile::name)->text =
        "#include \"shared.h\"\n" + in_private_namespace(model.name + "_kernels", "using namespace shared;");
  }
  models[0].files.push_back(
      {"shared.h", cat("#pragma once\n", runtime_preamble(target, false), runtime_for(sources, "shared"))});
}

// What does not build is parted until the model to blame stands alone: first by the files that the errors name.
void build_and_judge(std::span<Compiled> batch, std::optional<Kind> enough) {
  if (batch.empty()) return;
  std::vector<EmittedModel> models;
  for (const Compiled& each : batch) models.push_back(each.model);
  const Target& target = batch[0].checker.subject().options.target;
  if (models.size() > 1 && !target.is_gpu()) share_runtime(models, target);
  try {
    const Harness harness = build_for(target, std::move(models), kBoardTimeLimit);
    for (size_t k = 0; k < batch.size(); ++k) {
      Finding& finding = *batch[k].finding;
      survives(finding, Kind::Wrong, [&] { finding = judge(batch[k].checker, harness, k); });
      if (finding.kind == enough) return;
    }
  } catch (const Error& error) {
    if (batch.size() == 1) {
      *batch[0].finding = {Kind::Unbuilt, error.what()};
      return;
    }
    const auto is_named = [&](const Compiled& each) {
      return llvm::StringRef(error.what()).contains(each.model.name + ".");
    };
    const size_t named = llvm::partition(batch, is_named) - batch.begin();
    const size_t cut = named % batch.size() > 0 ? named : batch.size() / 2;
    build_and_judge(batch.first(cut), enough);
    build_and_judge(batch.subspan(cut), enough);
  }
}

// Once one finding is `enough`, the others may be left at the default.
std::vector<Finding> run_until(std::optional<Kind> enough, const std::vector<Trial>& trials) {
  std::vector<Finding> findings(trials.size());
  std::vector<Compiled> batch;
  for (const auto& [trial, finding] : llvm::zip(trials, findings)) {
    if (std::optional<Compiled> compiled = compile(trial, finding)) batch.push_back(std::move(*compiled));
    if (finding.kind == enough) return findings;
  }
  if (enough != Kind::Refused) build_and_judge(batch, enough);
  return findings;
}

}  // namespace

const char* name_of(Finding::Kind kind) {
  constexpr std::array kNames = {
      "right", "right but for rounding", "refused by the evaluator", "refused by the compiler", "not built", "stopped",
      "wrong"};
  return kNames[static_cast<size_t>(kind)];
}

Words tester_flags(const Target& target) {
  Words flags = {"-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Werror"};
  if (runs_natively(target)) flags.insert(flags.end(), {"-fsanitize=address,undefined", "-fno-sanitize-recover=all"});
  return flags;
}

std::vector<Finding> run_trials(const std::vector<Trial>& trials) { return run_until(std::nullopt, trials); }

const Trial* one_that_is(Finding::Kind kind, const std::vector<Trial>& trials) {
  const std::vector<Finding> findings = run_until(kind, trials);
  const auto found = std::ranges::find(findings, kind, &Finding::kind);
  return found == findings.end() ? nullptr : &trials[found - findings.begin()];
}

}  // namespace ingot
