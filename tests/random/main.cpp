// Holds the code that is emitted for random graphs to the evaluator. `./dev random` runs it; see docs/testing.md.
#include <llvm/ADT/STLExtras.h>

#include <CLI/CLI.hpp>

#include "driver/arguments.h"
#include "ir/readable.h"
#include "tests/random/shrink.h"
#include "tests/stand_in/toolkit.h"

namespace ingot {
namespace {

// The build takes most of the time. These flags shorten it, but the sanitizers then say less of what they find.
constexpr const char* kQuickCompiler = "clang++-19";
constexpr const char* kQuickFlags =
    "-fsanitize-address-outline-instrumentation -fno-sanitize-address-use-after-scope -fsanitize-trap=undefined";

struct Settings {
  uint32_t first = 0, count = 200, batch = 500;
  Words targets = {"native"};
  std::string kind, compiler, flags = "-O0", folder = "build/random-failures";
  bool whole = false;
};

class Runner {
 public:
  Runner(const Settings& settings, const Target& target)
      : settings_(settings),
        target_(target),
        is_quick_(settings.compiler.empty() && runs_natively(target)),
        compiler_(is_quick_ ? kQuickCompiler : settings.compiler),
        flags_(cat(join(tester_flags(target), " "), " ", settings.flags)) {}

  bool passes(uint32_t first) {
    choose_toolchain(compiler_, {flags_, is_quick_ ? kQuickFlags : ""});
    const uint32_t end = first + settings_.count;
    for (uint32_t seed = first; seed < end; seed += settings_.batch) run(seed, std::min(seed + settings_.batch, end));
    const auto counted = [](const auto& entry) { return cat(entry.second, " ", name_of(entry.first)); };
    print(
        cat(target_.name, ", seeds ", first, " to ", end - 1, ", ", nodes_, " nodes: ", join(counts_, ", ", counted)));
    return !Finding{counts_.rbegin()->first}.fails();
  }

 private:
  static void print(const std::string& line) { (llvm::outs() << line << '\n').flush(); }

  void run(uint32_t first, uint32_t end) {
    std::vector<Trial> trials;
    for (uint32_t seed = first; seed < end; ++seed) trials.push_back(random_trial(seed, target_, settings_.kind));
    const std::vector<Finding> findings = run_trials(trials);
    for (const auto& [trial, finding] : llvm::zip(trials, findings)) {
      ++counts_[finding.kind];
      nodes_ += count_nodes(*trial.graph);
      if (finding.fails()) report(trial, finding);
    }
  }

  void report(const Trial& trial, const Finding& finding) const {
    print(cat("FAIL ", trial.name, " on ", target_.name, ": ", name_of(finding.kind), "\n", finding.details));
    Words command = write_trial(settings_.whole ? trial : shrink(trial, finding.kind), settings_.folder);
    if (!compiler_.empty()) command.insert(command.end(), {"--cxx", compiler_});
    command.insert(command.end(), {"--cxxflags", flags_});
    print(cat(target_.is_gpu() ? "  build/ingot-cuda-sim " : "  build/ingot ", join(command, " ", shell_word)));
  }

  const Settings& settings_;
  const Target& target_;
  const bool is_quick_;
  const std::string compiler_, flags_;
  std::map<Finding::Kind, int> counts_;
  int64_t nodes_ = 0;
};

bool all_pass(const Settings& settings) {
  use_cuda_stand_in();
  bool passes = true;
  uint32_t first = settings.first;
  for (const std::string& target : settings.targets) {
    passes &= Runner(settings, target_named(target)).passes(first);
    first += settings.count;
  }
  return passes;
}

}  // namespace
}  // namespace ingot

int main(int argc, char** argv) {
  ingot::Settings settings;
  CLI::App app("Compares the code that is emitted for random graphs with the evaluator, and shrinks what fails.");
  app.option_defaults()->always_capture_default();
  app.add_option("TARGET", settings.targets, "As for ingot. Each takes the seeds after those of the one before");
  app.add_option("--first", settings.first, "The first seed");
  app.add_option("--count", settings.count, "Graphs for each target")->check(CLI::PositiveNumber);
  app.add_option("--kind", settings.kind, "Only graphs of this kind")->check(CLI::IsMember(ingot::graph_kinds()));
  app.add_option("--batch", settings.batch, "Graphs in one build")->check(CLI::PositiveNumber);
  app.add_option("--cxx", settings.compiler, "As for ingot, but Clang 19 is the default for this processor");
  app.add_option("--cxxflags", settings.flags, "Flags after the warnings and sanitizers");
  app.add_option("--failures", settings.folder, "The folder for what fails");
  app.add_flag("--no-shrink", settings.whole, "Write what fails as it is");
  CLI11_PARSE(app, argc, argv);
  try {
    return ingot::all_pass(settings) ? 0 : 1;
  } catch (const ingot::Error& error) {
    llvm::errs() << "random_runner: error: " << error.what() << '\n';
    return 1;
  }
}
