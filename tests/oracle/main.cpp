// Holds Ingot to the answers that a write_cases.py has stored. `./dev tflite` and `./dev nnabla` run both.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/xxhash.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <random>
#include <sstream>

#include "driver/compare.h"
#include "driver/npz.h"
#include "driver/steps.h"
#include "passes/pipeline.h"
#include "tests/support/random_stream.h"

namespace ingot {
namespace {

constexpr size_t kCasesPerBuild = 40;

struct Settings {
  std::string folder;
  std::string filter = ".";
  std::string target = "native";
  int sample = 1;
  int level = 2;
  int damaged = 0;
};

struct Case {
  std::string folder;
  Steps steps;
  double tolerance = 0;
  int64_t slack = 0;  ///< For integers that the interpreter itself rounds from floats.

  std::string path(const std::string& file) const { return path_in(folder, file); }

  /// That of the model's file.
  std::string extension() const {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (entry.path().stem() == "model") return entry.path().extension();
    }
    fail("it has no model");
  }

  Graph read() {
    std::istringstream(read_file(path("limits"))) >> tolerance >> slack;
    const std::vector<NamedTensor> arrays = read_npz(path("inputs.npz"));
    Model model = read_model(path("model" + extension()), {.examples = first_step(arrays)});
    steps = all_steps(model, arrays);
    return std::move(model.graph);
  }

  void check(const std::vector<NamedTensor>& outputs) const {
    const std::vector<NamedTensor> answers = read_npz(path("expected.npz"));
    require(outputs.size() == answers.size(), "there are ", outputs.size(), " outputs, not ", answers.size());
    for (const auto& [output, answer] : llvm::zip(outputs, answers)) {
      const Tensor &got = output.tensor, &wanted = answer.tensor;
      const auto [matches, summary, largest_error] = compare_tensors(got, wanted, tolerance);
      const auto is_near = [&](int64_t k) { return std::abs(got.as_int(k) - wanted.as_int(k)) <= slack; };
      require(matches || (slack > 0 && got.type() == wanted.type() && llvm::all_of(llvm::seq(got.size()), is_near)),
              answer.name, ": ", summary);
    }
  }
};

bool uses_floats(const Program& program) {
  return llvm::any_of(program.kernels(), [](const Kernel* kernel) {
    return llvm::any_of(kernel->terms, [](const Term& term) { return is_float(term.dtype); });
  });
}

bool has_float_ports(const Program& program) {
  return llvm::any_of(llvm::concat<const int>(program.inputs, program.outputs),
                      [&](int buffer) { return is_float(program.buffers[buffer].type.dtype); });
}

class Runner {
 public:
  explicit Runner(const Settings& settings)
      : settings_(settings), options_{.target = target_named(settings.target), .optimize = settings.level != 0} {}

  void run() {
    std::set<std::string> folders;
    for (const auto& entry : std::filesystem::directory_iterator(settings_.folder)) {
      if (llvm::Regex(settings_.filter).match(entry.path().filename().string())) folders.insert(entry.path());
    }
    require(!folders.empty(), "no case is chosen");
    for (const std::string& folder : folders) {
      Case each{folder};
      attempt(each, "read", [&] { try_case(each); });
      if (waiting_.size() == kCasesPerBuild) build_and_run();
    }
    build_and_run();
    llvm::outs() << folders.size() << " cases evaluated, " << built_ << " built for " << options_.target.name << '\n';
    require(failures_ == 0, failures_, " cases fail");
  }

 private:
  void attempt(const Case& each, const char* stage, llvm::function_ref<void()> step) {
    try {
      step();
    } catch (const Error& error) {
      ++failures_;
      llvm::errs() << "FAIL " << each.folder << " (" << stage << "): " << error.what() << '\n';
    }
  }

  void try_case(Case& each) {
    Graph graph = each.read();
    std::vector<std::vector<NamedTensor>> outputs;
    for (const std::vector<Tensor>& step : evaluate_steps(graph, each.steps)) {
      outputs.emplace_back();
      for (const Tensor& tensor : step) outputs.back().push_back({"", tensor});
    }
    each.check(stack_steps(outputs));
    const uint64_t hash = llvm::xxh3_64bits(std::filesystem::path(each.folder).filename().string());
    read_damaged(each, hash);
    if (settings_.sample == 0 || hash % settings_.sample != 0) return;
    EmittedModel model{cat("case", built_++), run_pipeline(std::move(graph), options_)};
    require(has_float_ports(model.program) || each.slack > 0 || !uses_floats(model.program),
            "an integer model computes in floats");
    model.files = emit_cpp(model.program, {model.name, options_.target});
    models_.push_back(std::move(model));
    waiting_.push_back(each);
  }

  /// A file that is cut short must be refused. One with a changed byte may be, and must not crash the reader.
  void read_damaged(const Case& each, uint64_t seed) const {
    std::mt19937_64 random(seed);
    const std::string whole = read_file(each.path("model" + each.extension())),
                      path = each.path("damaged" + each.extension());
    for (int copy = 0; copy < settings_.damaged; ++copy) {
      std::string bytes = copy == 0 ? whole.substr(0, 1 + random() % (whole.size() / 2)) : whole;
      if (copy > 0) bytes[random() % bytes.size()] = static_cast<char>(random() % 2 == 0 ? random() : random() % 8 - 2);
      write_file(path, bytes);
      try {
        read_model(path, {});
      } catch (const Error&) {
        continue;
      }
      require(copy > 0, "half of the file is taken for a model");
    }
  }

  void build_and_run() {
    if (waiting_.empty()) return;
    const Board* board = board_for(options_.target);
    const Harness harness(std::exchange(models_, {}),
                          board || runs_here(options_.target) ? options_.target.flags : Words{}, board);
    for (size_t k = 0; k < waiting_.size(); ++k)
      attempt(waiting_[k], "built", [&] { waiting_[k].check(stack_steps(harness.run_steps(k, waiting_[k].steps))); });
    waiting_.clear();
  }

  const Settings& settings_;
  const PipelineOptions options_;
  std::vector<Case> waiting_;
  std::vector<EmittedModel> models_;
  int built_ = 0, failures_ = 0;
};

}  // namespace
}  // namespace ingot

int main(int argc, char** argv) {
  ingot::Settings settings;
  CLI::App app("Checks cases with the evaluator, and then as emitted code.");
  app.add_option("FOLDER", settings.folder, "What write_cases.py has written")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_option("--filter", settings.filter, "Only the cases whose names match this regular expression");
  app.add_option("--sample", settings.sample, "Build only about one case in N, always the same; 0 builds none")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--damaged", settings.damaged, "Also read N damaged copies of each model");
  app.add_option("--target", settings.target, "As for ingot");
  app.add_option("-O", settings.level, "As for ingot");
  CLI11_PARSE(app, argc, argv);
  try {
    ingot::Runner(settings).run();
  } catch (const ingot::Error& error) {
    llvm::outs().flush();
    llvm::errs() << "oracle_runner: error: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
