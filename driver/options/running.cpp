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
)";

/// For `verify`, a folder of ONNX test data may stand in the place of the model or of either array file.
void settle_test_data(Arguments& arguments) {
  for (std::string* path : {&arguments.inputs, &arguments.expected}) {
    if (!llvm::sys::fs::is_directory(*path)) continue;
    if (arguments.test_data.empty()) arguments.test_data = *path;
    if (arguments.test_data == *path) path->clear();
  }
  const int files = !arguments.inputs.empty() + !arguments.expected.empty();
  if (llvm::sys::fs::is_directory(arguments.model)) {
    if (arguments.test_data.empty() && files == 0) arguments.test_data = arguments.model;
    arguments.model = path_in(arguments.model, "model.onnx");
  }
  if (files != (arguments.test_data.empty() ? 2 : 0)) {
    throw CLI::ValidationError("verify takes either --inputs and --expected, or one folder of ONNX test data");
  }
}

/// A command that builds the emitted code and runs it.
CLI::App& add_running_command(CLI::App& root, Arguments& arguments, Command command, const std::string& name,
                              const std::string& summary, const std::string& examples) {
  CLI::App& app = add_command(root, arguments, command, name, summary, examples + kRunningHelp);
  add_value(
      app, "--time-limit", "S", "Stop an emulated board after S seconds (default 300; 0 for never)",
      [&arguments](const std::string& text) { arguments.time_limit = std::min<int64_t>(parse_size(text), INT32_MAX); });
  return app;
}

}  // namespace

CLI::Option* add_inputs(CLI::App& app, Arguments& arguments) {
  app.add_flag("--steps", arguments.steps,
               "Every array has one more leading axis: call once per entry, carrying the state");
  return add_path(app, "--inputs", "IN.npz", "The arrays to run on", arguments.inputs);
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
      add_running_command(root, arguments, Command::Verify, "verify", "Run a model and compare with expected outputs",
                          "  ingot verify model.onnx --inputs in.npz --expected out.npz\n"
                          "  ingot verify model.onnx test_data_set_0 --tolerance 1e-3\n"
                          "  ingot verify test_conv    # A folder with model.onnx and test_data_set_N\n");
  add_path(app, "FOLDER", "", "ONNX test data, instead of --inputs and --expected", arguments.test_data);
  add_inputs(app, arguments);
  add_path(app, "--expected", "OUT.npz", "The right outputs", arguments.expected);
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
  add_value(app, "--seconds", "S", "How long to measure (default 1); a board counts each call once",
            [&arguments](const std::string& text) { arguments.seconds = parse_amount(text); });
  app.add_flag("--profile", arguments.firmware.profile, "Also list what each kernel takes");
  app.add_flag("--json", arguments.json, "Print JSON");
}

}  // namespace ingot::options
