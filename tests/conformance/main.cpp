// Runs ONNX's backend test data. `./dev conformance` supplies the folder and the page.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/xxhash.h>

#include <CLI/CLI.hpp>

#include "driver/files.h"
#include "tests/conformance/run.h"
#include "tests/conformance/table.h"
#include "tests/stand_in/toolkit.h"

namespace ingot::conformance {
namespace {

struct Settings {
  std::string data;
  std::string page;
  std::string filter = ".";
  std::string target = "native";
  int sample = 1;
  int level = 2;
  bool evaluate = false;
  bool check = false;

  /// Only such a run can speak for the page.
  bool is_complete() const { return filter == "." && target == "native" && sample == 1 && level != 0 && !evaluate; }
};

std::vector<Case> chosen_cases(const Settings& settings) {
  const llvm::Regex filter(settings.filter);
  require(filter.isValid(), "--filter is no regular expression");
  std::vector<Case> cases = find_cases(settings.data);
  std::erase_if(cases, [&](const Case& each) {
    return !filter.match(each.name) || llvm::xxh3_64bits(each.name) % settings.sample != 0;
  });
  require(!cases.empty(), "no case is chosen");
  return cases;
}

void run(const Settings& settings) {
  std::vector<Case> cases = chosen_cases(settings);
  const std::string recorded = read_file(settings.page);
  if (settings.evaluate) {
    evaluate_cases(cases);
  } else {
    run_cases(cases, {.target = target_named(settings.target), .optimize = settings.level != 0});
  }

  int regressions = 0;
  for (const Case& each : cases) {
    const bool regressed = has_regressed(each, recorded);
    regressions += regressed;
    if (!regressed && (each.passed() || settings.check)) continue;
    llvm::outs() << (regressed ? "WORSE " : "fails ") << each.name << ": "
                 << (each.passed() ? "it needs a constant" : each.failure)
                 << (each.detail.empty() ? "" : "; " + each.detail) << '\n';
  }
  llvm::outs() << print_totals(cases);
  if (settings.is_complete() && !settings.check) return write_file(settings.page, print_page(cases));
  require(regressions == 0, regressions, " cases do worse than ", settings.page, " says");
  require(!settings.is_complete() || recorded == print_page(cases), settings.page,
          " is out of date; run ./dev conformance");
}

}  // namespace
}  // namespace ingot::conformance

int main(int argc, char** argv) {
  ingot::conformance::Settings settings;
  CLI::App app("Runs ONNX's backend test data. A run of every case rewrites the page; any other is held to it.");
  app.add_option("DATA", settings.data, "The folder onnx/backend/test/data")->required()->check(CLI::ExistingDirectory);
  app.add_option("PAGE", settings.page, "The table of results")->required();
  app.add_option("--filter", settings.filter, "Only the cases whose names match this regular expression");
  app.add_option("--sample", settings.sample, "Only about one case in N, always the same")->check(CLI::PositiveNumber);
  app.add_option("--target", settings.target, "As for ingot; CUDA runs on the stand-in");
  app.add_option("-O", settings.level, "As for ingot");
  app.add_flag("--evaluate", settings.evaluate,
               "Use the evaluator rather than emitted code: quick, and checks the reader alone");
  app.add_flag("--check", settings.check, "Leave the page as it is, and fail if it is out of date");
  CLI11_PARSE(app, argc, argv);
  ingot::use_cuda_stand_in();
  try {
    ingot::conformance::run(settings);
  } catch (const ingot::Error& error) {
    llvm::outs().flush();
    llvm::errs() << "conformance: error: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
