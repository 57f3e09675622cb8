// The commands that run nothing.
#include <llvm/Support/Regex.h>

#include "driver/option_values.h"
#include "driver/options/options.h"

namespace ingot::options {
namespace {

void add_section(CLI::App& app, const std::string& flag, const std::string& help, std::string& section) {
  add_value(app, flag, "NAME", help, [&section](const std::string& name) {
    require(llvm::Regex("^[A-Za-z_.][A-Za-z0-9_.]*$").match(name), "'", name,
            "' is not a section's name, which has letters, digits, dots and underscores");
    section = name;
  });
}

void add_output(CLI::App& app, Arguments& arguments) {
  add_path(app, "-o,--output", "DIR", "Where NAME.h and the sources go", arguments.output_folder)->required();
  add_value(app, "--name", "NAME", "Starts every file name and symbol (default: after the model's file)",
            [&arguments](const std::string& name) {
              require(llvm::Regex("^[A-Za-z][A-Za-z0-9_]*$").match(name), "'", name,
                      "' is not a letter followed by letters, digits and underscores");
              arguments.name = name;
            });
}

void add_firmware_options(CLI::App& compile, Arguments& arguments) {
  FirmwareOptions& firmware = arguments.firmware;
  compile.add_flag("--profile", firmware.profile, "Call a hook that you define before and after each kernel");
  add_section(compile, "--weights-section", "Put the weights in this linker section", firmware.weights_section);
  add_section(compile, "--arena-section", "Define NAME_arena in this linker section", firmware.arena_section);
  CLI::Option* self_test =
      compile.add_flag("--self-test", arguments.self_test, "Also write a test of a known input, to run on the board");
  CLI::Option* inputs = add_inputs(compile, arguments)->description("The self-test's arrays (default: made-up values)");
  inputs->needs(self_test);
  compile.get_option("--steps")->needs(inputs);
  add_tolerance(compile, arguments)->needs(self_test);
}

void add_explain(CLI::App& app, Arguments& arguments) {
  add_value(app, "--explain", "NODE", "Say what happened to one of the model's nodes, and why; repeatable",
            [&arguments](const std::string& name) { arguments.explained.push_back(name); })
      ->take_all();
}

}  // namespace

void add_compile(CLI::App& root, Arguments& arguments) {
  CLI::App& app = add_command(root, arguments, Command::Compile, "compile", "Write a model as standalone C++ or CUDA",
                              "  ingot compile model.onnx -o generated --name detector\n"
                              "  ingot compile model.onnx -o generated --target avx2 --shape images=1x3x416x416\n");
  add_output(app, arguments);
  add_explain(app, arguments);
  CLI::Option* check =
      app.add_flag("--check", arguments.check,
                   "Compile CUDA with NVRTC, and list each kernel's registers, shared memory and spills");
  add_value(app, "--arch", "sm_N", "What --check compiles for; repeatable (default: sm_75 and sm_90)",
            [&arguments](const std::string& name) {
              require(llvm::Regex("^sm_[0-9]+[a-z]?$").match(name), "'", name,
                      "' is not an architecture such as sm_90");
              arguments.architectures.push_back(name);
            })
      ->take_all()
      ->needs(check);
  add_firmware_options(app, arguments);
  app.final_callback([&arguments] {
    if (arguments.check && !arguments.target.is_gpu()) throw CLI::ValidationError("--check needs --target cuda");
    if (arguments.architectures.empty()) arguments.architectures = {"sm_75", "sm_90"};
  });
}

void add_inspect(CLI::App& root, Arguments& arguments) {
  CLI::App& app =
      add_command(root, arguments, Command::Inspect, "inspect", "Show a model's inputs, outputs, memory and kernels",
                  "  ingot inspect model.onnx\n"
                  "  ingot inspect model.onnx --dim batch=8 --json\n"
                  "  ingot inspect model.onnx --explain /layer1/Conv\n");
  app.add_flag("--json", arguments.json, "Print JSON");
  add_explain(app, arguments);
}

void add_opt(CLI::App& root, Arguments& arguments) {
  CLI::App& app =
      add_command(root, arguments, Command::Opt, "opt", "Run single passes over IR text and print the result",
                  "  ingot opt graph.ir --pass fuse-roll\n"
                  "  ingot opt model.onnx    # The graph as read\n");
  add_value(app, "--pass", "NAME", "A pass to run; repeatable", [&arguments](const std::string& name) {
    arguments.passes.push_back(checked_pass(name));
  })->take_all();
}

void add_stub(CLI::App& root, Arguments& arguments) {
  CLI::App& app =
      add_command(root, arguments, Command::Stub, "stub", "Write C++ to fill in for a model's unknown operators",
                  "  ingot stub model.onnx -o ops.cpp\n"
                  "  ingot stub model.tflite --op CONV_2D    # To replace a built-in\n");
  add_path(app, "-o,--output", "FILE", "Where it goes (default: standard output)", arguments.outputs);
  app.add_option("--op", arguments.op, "Only this operator, which may be a built-in")->type_name("NAME");
}

void add_module(CLI::App& root, Arguments& arguments) {
  CLI::App& app = add_command(root, arguments, Command::Module, "module",
                              "Compile a model, and build the library that Python's ingot.load takes",
                              "  ingot module model.onnx -o built\n");
  add_output(app, arguments);
  add_inputs(app, arguments)->description("The arrays of one call, which fix the sizes that the options leave open");
  app.remove_option(app.get_option("--steps"));
  add_toolchain(app, arguments);
}

void add_audit(CLI::App& root, Arguments& arguments) {
  CLI::App& app =
      *root.add_subcommand("audit", "Prove that source has no heap, recursion, exceptions or mutable globals");
  app.group("Commands")
      ->footer("Examples:\n  ingot audit generated\n  ingot audit generated --allow arm_convolve_s8\n");
  app.preparse_callback([&arguments](size_t) { arguments.command = Command::Audit; });
  add_path(app, "DIR", "", "A folder of emitted code, your own, or both", arguments.model)->required();
  add_value(app, "--target", "T", "Read the code as it is built for this (default: what its header records)",
            [&arguments](const std::string& name) { arguments.audit_target = target_named(name).name; });
  add_value(app, "--allow", "NAME", "An outside function or a mutable global that is meant; repeatable",
            [&arguments](const std::string& name) { arguments.allowed.push_back(name); })
      ->take_all();
}

}  // namespace ingot::options
