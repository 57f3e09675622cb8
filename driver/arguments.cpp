#include "driver/arguments.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Regex.h>

#include <CLI/CLI.hpp>

#include "driver/files.h"
#include "driver/option_values.h"
#include "ir/contraction.h"
#include "ir/text.h"
#include "passes/pipeline.h"

namespace ingot {
namespace {

constexpr const char* kOverview = R"(Examples:
  ingot compile model.onnx -o generated
  ingot inspect model.onnx --dim batch=1
  ingot verify model.onnx --inputs in.npz --expected out.npz

`ingot COMMAND --help` gives a command's options.
Exit status: 0 done, 1 refused or mismatch, 2 wrong usage.)";

constexpr const char* kRunningHelp = R"(
Arrays match inputs by name, or by position if they are called arr_0, arr_1, and so on. They also fix the sizes that
the options leave open. The code is built with $CXX (default c++), -std=c++17 -O2, the target's flags and $CXXFLAGS.
For a microcontroller, it is built with the GNU cross compiler instead, and runs under QEMU.
CUDA is built with $CUDACXX (default nvcc) and $CUDAFLAGS, and runs on the first GPU.
)";

std::string list_passes() {
  return "\nPasses:\n" + join(optional_passes(), "\n", [](const PassInfo& pass) {
           return llvm::formatv("  {0,-22} {1}", pass.name, pass.summary).str();
         });
}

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

void refuse_for_gpu(const CLI::App& command) {
  for (const char* flag :
       {"--max-ram", "--io-in-arena", "--self-test", "--profile", "--weights-section", "--arena-section"}) {
    const CLI::Option* option = command.get_option_no_throw(flag);
    if (option != nullptr && option->count() > 0)
      throw CLI::ValidationError(cat(flag, " is for code that runs on a CPU, and cannot go with --target cuda"));
  }
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "ingot " INGOT_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(kOverview);
    app_.get_formatter()->label("SUBCOMMAND", "COMMAND");
    app_.failure_message([](const CLI::App* app, const CLI::Error& error) {
      const auto commands = app->get_subcommands();
      return cat("ingot: error: ", error.what(), "\nSee `ingot ", commands.empty() ? "" : commands[0]->get_name() + " ",
                 "--help`.\n");
    });
    add_compile();
    add_inspect();
    add_run();
    add_verify();
    add_bench();
    add_opt();
    add_stub();
    add_firmware_options();
    for (CLI::App* command : app_.get_subcommands({})) add_model_options(*command);
    add_audit();
  }

  std::variant<Arguments, Exit> parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
      for (const CLI::App* command : app_.get_subcommands()) {
        if (arguments_.target.is_gpu()) refuse_for_gpu(*command);
      }
      if (arguments_.target.precision != Precision::F32 && !arguments_.target.is_gpu())
        throw CLI::ValidationError("--precision", "only --target cuda has a precision other than f32");
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? Exit::Done : Exit::WrongUsage;
    }
    if (!app_.get_subcommands().empty()) return arguments_;
    llvm::errs() << app_.help();
    return Exit::WrongUsage;
  }

 private:
  using Take = std::function<void(const std::string&)>;

  /// An option with one value, which `take` refuses by throwing an Error.
  static CLI::Option* add_value(CLI::App& app, const std::string& flag, const std::string& form,
                                const std::string& help, const Take& take) {
    const auto take_all = [flag, take](const CLI::results_t& values) {
      try {
        for (const std::string& value : values) take(value);
      } catch (const Error& error) {
        throw CLI::ValidationError(flag, error.what());
      }
      return true;
    };
    return app.add_option(flag, take_all, help)->type_name(form);
  }

  static CLI::Option* add_path(CLI::App& app, const std::string& flag, const std::string& form, const std::string& help,
                               std::string& path) {
    return add_value(app, flag, form, help, [&path](const std::string& text) {
      require(!text.empty(), "the path is empty");
      path = text;
    });
  }

  static void add_pair(CLI::App& app, const std::string& flag, const std::string& help,
                       std::vector<std::string>& pairs) {
    add_value(app, flag, "IN=OUT", help, [&pairs](const std::string& text) {
      require(llvm::Regex(".=.").match(text), "'", text, "' is not an input's name, `=` and an output's name");
      pairs.push_back(text);
    });
  }

  CLI::App& add_command(Command command, const std::string& name, const std::string& summary,
                        const std::string& examples) {
    CLI::App& app = *app_.add_subcommand(name, summary)->group("Commands");
    app.footer("Examples:\n" + examples + list_passes());
    app.preparse_callback([this, command](size_t) { arguments_.command = command; });
    add_path(app, "MODEL", "", "An .onnx, .tflite, .nnp or .nntxt file, or IR text", arguments_.model)->required();
    return app;
  }

  CLI::Option* add_inputs(CLI::App& app) {
    app.add_flag("--steps", arguments_.steps,
                 "Every array has one more leading axis: call once per entry, carrying the state");
    return add_path(app, "--inputs", "IN.npz", "The arrays to run on", arguments_.inputs);
  }

  CLI::Option* add_tolerance(CLI::App& app) {
    return add_value(app, "--tolerance", "T", "Floats may be off by T times the largest expected value (default 1e-4)",
                     [this](const std::string& text) { arguments_.tolerance = parse_amount(text); });
  }

  void add_compile() {
    CLI::App& app = add_command(Command::Compile, "compile", "Write a model as standalone C++ or CUDA",
                                "  ingot compile model.onnx -o generated --name detector\n"
                                "  ingot compile model.onnx -o generated --target avx2 --shape images=1x3x416x416\n");
    add_path(app, "-o,--output", "DIR", "Where NAME.h and the sources go", arguments_.output_folder)->required();
    add_value(app, "--name", "NAME", "Starts every file name and symbol (default: after the model's file)",
              [this](const std::string& name) {
                require(llvm::Regex("^[A-Za-z][A-Za-z0-9_]*$").match(name), "'", name,
                        "' is not a letter followed by letters, digits and underscores");
                arguments_.name = name;
              });
    CLI::Option* check =
        app.add_flag("--check", arguments_.check,
                     "Compile CUDA with NVRTC, and list each kernel's registers, shared memory and spills");
    add_value(app, "--arch", "sm_N", "What --check compiles for; repeatable (default: sm_75 and sm_90)",
              [this](const std::string& name) {
                require(llvm::Regex("^sm_[0-9]+[a-z]?$").match(name), "'", name,
                        "' is not an architecture such as sm_90");
                arguments_.architectures.push_back(name);
              })
        ->take_all()
        ->needs(check);
    app.final_callback([this] {
      if (arguments_.check && !arguments_.target.is_gpu()) throw CLI::ValidationError("--check needs --target cuda");
      if (arguments_.architectures.empty()) arguments_.architectures = {"sm_75", "sm_90"};
    });
  }

  void add_inspect() {
    add_command(Command::Inspect, "inspect", "Show a model's inputs, outputs, memory and kernels",
                "  ingot inspect model.onnx\n"
                "  ingot inspect model.onnx --dim batch=8 --json\n")
        .add_flag("--json", arguments_.json, "Print JSON");
  }

  void add_run() {
    CLI::App& app =
        add_command(Command::Run, "run", "Compile a model, build it and run it",
                    cat("  ingot run model.onnx --inputs in.npz --outputs out.npz\n"
                        "  CXXFLAGS=-fsanitize=address ingot run model.onnx --inputs in.npz --outputs out.npz\n",
                        kRunningHelp));
    add_inputs(app)->required();
    add_path(app, "--outputs", "OUT.npz", "Where the outputs go, in the model's order", arguments_.outputs)->required();
  }

  void add_verify() {
    CLI::App& app = add_command(Command::Verify, "verify", "Run a model and compare with expected outputs",
                                cat("  ingot verify model.onnx --inputs in.npz --expected out.npz\n"
                                    "  ingot verify model.onnx test_data_set_0 --tolerance 1e-3\n"
                                    "  ingot verify test_conv    # A folder with model.onnx and test_data_set_N\n",
                                    kRunningHelp));
    add_path(app, "FOLDER", "", "ONNX test data, instead of --inputs and --expected", arguments_.test_data);
    add_inputs(app);
    add_path(app, "--expected", "OUT.npz", "The right outputs", arguments_.expected);
    add_tolerance(app);
    app.final_callback([this] { settle_test_data(arguments_); });
  }

  void add_bench() {
    CLI::App& app =
        add_command(Command::Bench, "bench", "Time a model's emitted code, or count its instructions, RAM and flash",
                    cat("  ingot bench model.onnx\n"
                        "  ingot bench model.tflite --target cortex-m4 --profile\n"
                        "  CXX=clang++ ingot bench model.onnx --inputs in.npz --target avx2 --json\n",
                        kRunningHelp));
    add_inputs(app)->description("The arrays to run on (default: made-up values)");
    add_value(app, "--seconds", "S", "How long to measure (default 1); a board counts each call once",
              [this](const std::string& text) { arguments_.seconds = parse_amount(text); });
    app.add_flag("--json", arguments_.json, "Print JSON");
  }

  void add_opt() {
    CLI::App& app = add_command(Command::Opt, "opt", "Run single passes over IR text and print the result",
                                "  ingot opt graph.ir --pass fuse-roll\n"
                                "  ingot opt model.onnx    # The graph as read\n");
    add_value(app, "--pass", "NAME", "A pass to run; repeatable", [this](const std::string& name) {
      arguments_.passes.push_back(checked_pass(name));
    })->take_all();
  }

  void add_stub() {
    CLI::App& app = add_command(Command::Stub, "stub", "Write C++ to fill in for a model's unknown operators",
                                "  ingot stub model.onnx -o ops.cpp\n"
                                "  ingot stub model.tflite --op CONV_2D    # To replace a built-in\n");
    add_path(app, "-o,--output", "FILE", "Where it goes (default: standard output)", arguments_.outputs);
    app.add_option("--op", arguments_.op, "Only this operator, which may be a built-in")->type_name("NAME");
  }

  void add_audit() {
    CLI::App& app =
        *app_.add_subcommand("audit", "Prove that source has no heap, recursion, exceptions or mutable globals");
    app.group("Commands")
        ->footer("Examples:\n  ingot audit generated\n  ingot audit generated --allow arm_convolve_s8\n");
    app.preparse_callback([this](size_t) { arguments_.command = Command::Audit; });
    add_path(app, "DIR", "", "A folder of emitted code, your own, or both", arguments_.model)->required();
    add_value(app, "--target", "T", "Read the code as it is built for this (default: what its header records)",
              [this](const std::string& name) { arguments_.audit_target = target_named(name).name; });
    add_value(app, "--allow", "NAME", "An outside function or a mutable global that is meant; repeatable",
              [this](const std::string& name) { arguments_.allowed.push_back(name); })
        ->take_all();
  }

  static void add_section(CLI::App& app, const std::string& flag, const std::string& help, std::string& section) {
    add_value(app, flag, "NAME", help, [&section](const std::string& name) {
      require(llvm::Regex("^[A-Za-z_.][A-Za-z0-9_.]*$").match(name), "'", name,
              "' is not a section's name, which has letters, digits, dots and underscores");
      section = name;
    });
  }

  void add_firmware_options() {
    FirmwareOptions& firmware = arguments_.firmware;
    CLI::App& compile = *app_.get_subcommand("compile");
    compile.add_flag("--profile", firmware.profile, "Call a hook that you define before and after each kernel");
    add_section(compile, "--weights-section", "Put the weights in this linker section", firmware.weights_section);
    add_section(compile, "--arena-section", "Define NAME_arena in this linker section", firmware.arena_section);
    CLI::Option* self_test = compile.add_flag("--self-test", arguments_.self_test,
                                              "Also write a test of a known input, to run on the board");
    CLI::Option* inputs = add_inputs(compile)->description("The self-test's arrays (default: made-up values)");
    inputs->needs(self_test);
    compile.get_option("--steps")->needs(inputs);
    add_tolerance(compile)->needs(self_test);
    app_.get_subcommand("bench")->add_flag("--profile", firmware.profile, "Also list what each kernel takes");
    for (const char* command : {"run", "verify", "bench"}) {
      add_value(*app_.get_subcommand(command), "--time-limit", "S",
                "Stop an emulated board after S seconds (default 300; 0 for never)", [this](const std::string& text) {
                  arguments_.time_limit = std::min<int64_t>(parse_size(text), INT32_MAX);
                });
    }
  }

  void add_model_options(CLI::App& app) {
    app.option_defaults()->group("Model options");
    add_value(app, "--target", "T",
              "native (default), portable, avx2, avx2-vnni, avx512, avx512-vnni, cortex-m0, cortex-m4, cortex-m55, "
              "rv32 or cuda",
              [this](const std::string& name) { arguments_.target = target_named(name); });
    add_value(app, "--precision", "P", "f32 (default), or for CUDA's tensor cores tf32, f16 or bf16",
              [this](const std::string& name) { arguments_.target.precision = precision_named(name); });
    add_value(app, "-O", "LEVEL", "-O0 runs only the passes needed to get a program; 1 to 3 are the default",
              [this](const std::string& level) {
                require(llvm::Regex("^[0-3]$").match(level), "'", level, "' is not a level from 0 to 3");
                arguments_.optimize = level != "0";
              });
    add_value(app, "--signature", "NAME", "Compile this signature of a TFLite model",
              [this](const std::string& text) { arguments_.read.signature = text; });
    add_value(app, "--network", "NAME", "Compile this network of an nnabla model, rather than the executor's",
              [this](const std::string& text) { arguments_.read.network = text; });
    add_value(app, "--parameters", "FILE", "Take an nnabla model's parameters from this .h5, .protobuf or .nnp file",
              [this](const std::string& text) { arguments_.read.parameters.push_back(text); });
    add_value(app, "--max-trips", "N", "Plan memory for N trips of a loop that gathers results and has no bound",
              [this](const std::string& text) { arguments_.read.max_trips = parse_size(text); });
    add_value(app, "--max-ram", "BYTES", "Trade time for memory until arena, state, inputs, outputs and stack fit",
              [this](const std::string& text) { arguments_.max_ram = parse_size(text); });
    app.add_flag("--io-in-arena", arguments_.io_in_arena,
                 "Keep inputs and outputs in the arena, where a call overwrites the inputs");
    add_path(app, "--dump-ir", "DIR", "Write the IR as read and after every pass", arguments_.dump_folder);

    app.option_defaults()->group("Repeatable model options")->take_all();
    add_value(app, "--dim", "NAME=N", "Fix a symbolic size, or leave it to run time with NAME=LO..HI",
              [this](const std::string& text) { add_dim(arguments_.read, text); });
    add_value(app, "--shape", "INPUT=1x576", "Fix one input's shape; an axis may be a name for --dim",
              [this](const std::string& text) { add_setting(arguments_.read.shapes, text, parse_shape); });
    add_value(app, "--items", "INPUT=N", "How many tensors a sequence or optional input holds; `none` if it is absent",
              [this](const std::string& text) { add_setting(arguments_.read.items, text, parse_items); });
    add_value(app, "--const", "INPUT=VALUE", "Turn an input into a constant: one value, or several between commas",
              [this](const std::string& text) {
                add_setting(arguments_.read.constants, text, [](llvm::StringRef value) { return value.str(); });
              });
    add_pair(app, "--in-place", "The caller passes one buffer for both", arguments_.in_place);
    add_pair(app, "--state", "OUT is the next call's IN, which starts at zero or, as a cache, empty",
             arguments_.read.states);
    add_value(app, "--stream", "DIM=HOP", "Make a step function that takes HOP new positions along the size DIM",
              [this](const std::string& text) { add_setting(arguments_.read.hops, text, parse_hop); });
    CLI::Option* grad = add_value(
        app, "--grad", "NAME", "Also emit the gradient with respect to this input or weight; `*` matches many weights",
        [this](const std::string& name) { arguments_.read.grads.push_back(name); });
    for (const char* flag : {"--stream", "--io-in-arena", "--steps"}) {
      if (CLI::Option* other = app.get_option_no_throw(flag)) grad->excludes(other);
    }
    add_value(app, "--ops", "FILE", "Load custom operators: C++, IR text, or an .onnx file with functions",
              [this](const std::string& path) {
                require(!path.empty(), "the path is empty");
                arguments_.read.ops.push_back(path);
              });
    add_value(app, "--disable-pass", "NAME", "Skip a pass",
              [this](const std::string& name) { arguments_.disabled.insert(checked_pass(name)); });
  }

  CLI::App app_{"Ingot compiles trained neural networks to standalone C++ or CUDA.", "ingot"};
  Arguments arguments_{.target = target_named("native")};
};

}  // namespace

std::variant<Arguments, Exit> parse_arguments(int argc, const char* const* argv) { return Parser().parse(argc, argv); }

}  // namespace ingot
