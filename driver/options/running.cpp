// The commands that build the emitted code and run it.
#include <llvm/Support/FileSystem.h>

#include "driver/files.h"
#include "driver/option_values.h"
#include "driver/options/options.h"

namespace ingot::options {
namespace {

constexpr const char* kRunningHelp = R"(
Arrays match inputs by name, or by position if they are called arr_0, arr_1, and so on. They also fix the sizes that
the options leave open. The code is built with $CXX (default c++), -std=c++17 -O2, the target's flags and $CXXFLAGS.
For a microcontroller, it is built with the GNU cross compiler instead, and runs under QEMU.
CUDA is built with $CUDACXX (default nvcc) and $CUDAFLAGS, and runs on the first GPU.
--cxx takes the place of any of these compilers.
)";

/// For `verify`, a folder of ONNX test data may stand in the place of the model or of either array file.
void settle_test_data(Arguments& arguments) {
  for (std::vector<std::string>* paths : {&arguments.inputs, &arguments.expected}) {
    if (paths->size() != 1 || !llvm::sys::fs::is_directory(paths->front())) continue;
    if (arguments.test_data.empty()) arguments.test_data = paths->front();
    if (arguments.test_data == paths->front()) paths->clear();
  }
  const bool has_files = !arguments.inputs.empty() || !arguments.expected.empty();
  if (llvm::sys::fs::is_directory(arguments.model)) {
    if (arguments.test_data.empty() && !has_files) arguments.test_data = arguments.model;
    arguments.model = path_in(arguments.model, "model.onnx");
  }
  if (has_files && !arguments.test_data.empty())
    throw CLI::ValidationError("verify takes either --inputs and --expected, or one folder of ONNX test data");
  if (arguments.inputs.empty() && !arguments.expected.empty()) throw CLI::ValidationError("--expected needs --inputs");
  if (arguments.inputs.empty() && arguments.test_data.empty() && arguments.steps)
    throw CLI::ValidationError("--steps needs --inputs");
}

CLI::Option* add_arrays(CLI::App& app, const std::string& flag, const std::string& form, const std::string& help,
                        std::vector<std::string>& sources) {
  return add_value(app, flag, form, help,
                   [&sources](const std::string& text) {
                     require(!text.empty(), "the path is empty");
                     sources.push_back(text);
                   })
      ->take_all();
}

/// A command that builds the emitted code and runs it.
CLI::App& add_running_command(CLI::App& root, Arguments& arguments, Command command, const std::string& name,
                              const std::string& summary, const std::string& examples) {
  CLI::App& app = add_command(root, arguments, command, name, summary, examples + kRunningHelp);
  add_value(
      app, "--time-limit", "S", "Stop an emulated board after S seconds (default 300; 0 for never)",
      [&arguments](const std::string& text) { arguments.time_limit = std::min<int64_t>(parse_size(text), INT32_MAX); });
  add_toolchain(app, arguments);
  return app;
}

CLI::Option* add_seconds(CLI::App& app, Arguments& arguments) {
  return add_value(app, "--seconds", "S", "How long to measure (default 1); a board counts each call once",
                   [&arguments](const std::string& text) { arguments.seconds = parse_amount(text); });
}

}  // namespace

void add_toolchain(CLI::App& app, Arguments& arguments) {
  add_path(app, "--cxx", "FILE", "Build the emitted code with this compiler, whatever the target", arguments.cxx);
  add_value(app, "--cxxflags", "FLAGS", "Give the compiler these flags, after all others; repeatable",
            [&arguments](const std::string& text) { arguments.cxxflags.push_back(text); })
      ->take_all();
}

CLI::Option* add_inputs(CLI::App& app, Arguments& arguments) {
  app.add_flag("--steps", arguments.steps,
               "Every array has one more leading axis: call once per entry, carrying the state");
  return add_arrays(app, "--inputs", "IN.npz", "The arrays to run on: .npz, .npy or NAME=FILE.npy; repeatable",
                    arguments.inputs);
}

CLI::Option* add_tolerance(CLI::App& app, Arguments& arguments) {
  return add_value(app, "--tolerance", "T", "Floats may be off by T times the largest expected value (default 1e-4)",
                   [&arguments](const std::string& text) { arguments.tolerance = parse_amount(text); });
}

void add_run(CLI::App& root, Arguments& arguments) {
  CLI::App& app =
      add_running_command(root, arguments, Command::Run, "run", "Compile a model, build it and run it",
                          "  ingot run model.onnx --inputs in.npz --outputs out.npz\n"
                          "  CXXFLAGS=-fsanitize=address ingot run model.onnx --inputs in.npz --outputs out.npz\n");
  add_inputs(app, arguments)->required();
  add_path(app, "--outputs", "OUT.npz", "Where the outputs go, in the model's order", arguments.outputs)->required();
}

void add_verify(CLI::App& root, Arguments& arguments) {
  CLI::App& app =
      add_running_command(root, arguments, Command::Verify, "verify",
                          "Run a model and compare with expected outputs, or with the evaluator",
                          "  ingot verify model.onnx --cxx clang++ --cxxflags '-O3 -march=native' --bisect\n"
                          "  ingot verify model.onnx --inputs in.npz --expected out.npz\n"
                          "  ingot verify model.onnx test_data_set_0 --tolerance 1e-3\n"
                          "  ingot verify test_conv    # A folder with model.onnx and test_data_set_N\n");
  add_path(app, "FOLDER", "", "ONNX test data, instead of --inputs and --expected", arguments.test_data);
  add_inputs(app, arguments)->description("The arrays to run on (default: made-up values)");
  add_arrays(app, "--expected", "OUT.npz", "The right outputs (default: the evaluator's, before any pass)",
             arguments.expected);
  app.add_flag("--bisect", arguments.bisect, "On a mismatch, find the pass and the rewrite that are responsible");
  add_tolerance(app, arguments);
  app.final_callback([&arguments] { settle_test_data(arguments); });
}

void add_bench(CLI::App& root, Arguments& arguments) {
  CLI::App& app = add_running_command(root, arguments, Command::Bench, "bench",
                                      "Time a model's emitted code, or count its instructions, RAM and flash",
                                      "  ingot bench model.onnx\n"
                                      "  ingot bench model.tflite --target cortex-m4 --profile\n"
                                      "  CXX=clang++ ingot bench model.onnx --inputs in.npz --target avx2 --json\n");
  add_inputs(app, arguments)->description("The arrays to run on (default: made-up values)");
  add_seconds(app, arguments);
  app.add_flag("--profile", arguments.firmware.profile, "Also list what each kernel takes");
  app.add_flag("--json", arguments.json, "Print JSON");
}

void add_report(CLI::App& root, Arguments& arguments) {
  CLI::App& app = add_running_command(root, arguments, Command::Report, "report",
                                      "Write a page that shows a model's graph, passes, arena and kernels",
                                      "  ingot report model.onnx -o report.html\n"
                                      "  ingot report model.tflite -o report.html --target cortex-m4 --profile\n");
  add_path(app, "-o,--output", "FILE", "Where the page goes", arguments.outputs)->required();
  CLI::Option* profile =
      app.add_flag("--profile", arguments.firmware.profile, "Build and run the model, and show what each kernel takes");
  add_inputs(app, arguments)->description("Arrays that fix the open sizes, and that --profile runs on");
  add_seconds(app, arguments)->needs(profile);
}

}  // namespace ingot::options
