// The options of every command that takes a model.
#include <llvm/Support/Regex.h>

#include "driver/option_values.h"
#include "driver/options/options.h"
#include "ir/contraction.h"
#include "ir/target_list.h"

namespace ingot::options {
namespace {

constexpr int kMostThreads = 256;

void refuse_for_gpu(const CLI::App& command) {
  for (const char* flag :
       {"--max-ram", "--io-in-arena", "--self-test", "--profile", "--weights-section", "--arena-section"}) {
    const CLI::Option* option = command.get_option_no_throw(flag);
    if (option != nullptr && option->count() > 0)
      throw CLI::ValidationError(cat(flag, " is for code that runs on a CPU, and cannot go with --target cuda"));
  }
}

void add_pair(CLI::App& app, const std::string& flag, const std::string& help, std::vector<std::string>& pairs) {
  add_value(app, flag, "IN=OUT", help, [&pairs](const std::string& text) {
    require(llvm::Regex(".=.").match(text), "'", text, "' is not an input's name, `=` and an output's name");
    pairs.push_back(text);
  });
}

// `native` takes in the instructions for bfloat16 only where they are of use.
void set_precision(const CLI::App& command, Precision precision, Target& target) {
  const CLI::Option& named = *command.get_option("--target");
  const bool is_native = named.empty() || named.results().back() == "native";
  if (is_native && precision == Precision::Bf16 && runs_here(target_named("avx512-bf16")))
    target = target_named("avx512-bf16");
  target.precision = precision;
}

void check_precision(const Target& target) {
  const bool on_gpu = target.precision != Precision::Int24 && target.precision != Precision::Int8;
  const bool on_cpu = !on_gpu || target.precision == Precision::Bf16;
  if (target.precision == Precision::F32 || (target.is_gpu() ? on_gpu : on_cpu && !target.is_microcontroller())) return;
  const char* others = target.is_gpu()               ? ", tf32, f16 or bf16"
                       : target.is_microcontroller() ? ""
                                                     : ", bf16, int24 or int8";
  throw CLI::ValidationError("--precision", cat("--target ", target.name, " takes only f32", others));
}

}  // namespace

void add_model_options(CLI::App& app, Arguments& arguments) {
  app.option_defaults()->group("Model options");
  add_value(app, "--target", "T",
            "native (default), portable, avx2, avx2-vnni, avx512, avx512-vnni, avx512-bf16, neon, neon-dot, "
            "cortex-m0, cortex-m4, cortex-m55, rv32 or cuda; or a list such as avx512,avx2, chosen from at run time",
            [&arguments](const std::string& name) { arguments.target = parse_target(name); });
  add_value(
      app, "--precision", "P",
      "What factors are rounded to: f32 (default), bf16, int24 or int8 on a CPU, or tf32 or f16 on CUDA",
      [&app, &arguments](const std::string& name) { set_precision(app, precision_named(name), arguments.target); });
  add_value(app, "--weight-type", "T", "Store float weights as f32 (default), f16 or bf16",
            [&arguments](const std::string& name) {
              require(name == "f32" || name == "f16" || name == "bf16", "'", name, "' is not f32, f16 or bf16");
              arguments.target.stored_weights = precision_named(name);
            });
  add_value(app, "--threads", "N", "Share large kernels among up to N threads of a parallel-for (default 1)",
            [&arguments](const std::string& text) {
              const int64_t threads = parse_size(text);
              require(threads >= 1 && threads <= kMostThreads, "'", text, "' is not from 1 to ", kMostThreads);
              arguments.target.threads = static_cast<int>(threads);
            });
  add_value(app, "-O", "LEVEL", "-O0 runs only the passes needed to get a program; 1 to 3 are the default",
            [&arguments](const std::string& level) {
              require(llvm::Regex("^[0-3]$").match(level), "'", level, "' is not a level from 0 to 3");
              arguments.optimize = level != "0";
            });
  add_value(app, "--signature", "NAME", "Compile this signature of a TFLite model",
            [&arguments](const std::string& text) { arguments.read.signature = text; });
  add_value(app, "--network", "NAME", "Compile this network of an nnabla model, rather than the executor's",
            [&arguments](const std::string& text) { arguments.read.network = text; });
  add_value(app, "--parameters", "FILE", "Take an nnabla model's parameters from this .h5, .protobuf or .nnp file",
            [&arguments](const std::string& text) { arguments.read.parameters.push_back(text); });
  add_value(app, "--max-trips", "N", "Plan memory for N trips of a loop that gathers results and has no bound",
            [&arguments](const std::string& text) { arguments.read.max_trips = parse_size(text); });
  add_value(app, "--max-ram", "BYTES", "Trade time for memory until arena, state, inputs, outputs and stack fit",
            [&arguments](const std::string& text) { arguments.max_ram = parse_size(text); });
  app.add_flag("--io-in-arena", arguments.io_in_arena,
               "Keep inputs and outputs in the arena, where a call overwrites the inputs");
  CLI::Option* dump =
      add_path(app, "--dump-ir", "DIR", "Write the IR as read and after every pass", arguments.dump_folder);
  app.add_flag("--dump-dot", arguments.dump_dot, "With each dump, write a drawing in Graphviz's DOT")->needs(dump);

  app.option_defaults()->group("Repeatable model options")->take_all();
  add_value(app, "--dim", "NAME=N", "Fix a symbolic size, or leave it to run time with NAME=LO..HI",
            [&arguments](const std::string& text) { add_dim(arguments.read, text); });
  add_value(app, "--shape", "INPUT=1x576", "Fix one input's shape; an axis may be a name for --dim",
            [&arguments](const std::string& text) { add_setting(arguments.read.shapes, text, parse_shape); });
  add_value(app, "--items", "INPUT=N", "How many tensors a sequence or optional input holds; `none` if it is absent",
            [&arguments](const std::string& text) { add_setting(arguments.read.items, text, parse_items); });
  add_value(app, "--const", "INPUT=VALUE", "Turn an input into a constant: one value, or several between commas",
            [&arguments](const std::string& text) {
              add_setting(arguments.read.constants, text, [](llvm::StringRef value) { return value.str(); });
            });
  add_pair(app, "--in-place", "The caller passes one buffer for both", arguments.in_place);
  add_pair(app, "--state", "OUT is the next call's IN, which starts at zero or, as a cache, empty",
           arguments.read.states);
  add_value(app, "--stream", "DIM=HOP", "Make a step function that takes HOP new positions along the size DIM",
            [&arguments](const std::string& text) { add_setting(arguments.read.hops, text, parse_hop); });
  CLI::Option* grad = add_value(app, "--grad", "NAME",
                                "Also emit the gradient with respect to this input or weight; `*` matches many weights",
                                [&arguments](const std::string& name) { arguments.read.grads.push_back(name); });
  for (const char* flag : {"--stream", "--io-in-arena", "--steps"}) {
    if (CLI::Option* other = app.get_option_no_throw(flag)) grad->excludes(other);
  }
  add_value(app, "--ops", "FILE", "Load custom operators: C++, IR text, or an .onnx file with functions",
            [&arguments](const std::string& path) {
              require(!path.empty(), "the path is empty");
              arguments.read.ops.push_back(path);
            });
  add_value(app, "--disable-pass", "NAME", "Skip a pass",
            [&arguments](const std::string& name) { arguments.disabled.insert(checked_pass(name)); });
}

void check_target(const CLI::App& command, const Arguments& arguments) {
  if (arguments.target.is_gpu()) refuse_for_gpu(command);
  if (arguments.target.threads > 1 && arguments.target.core != Core::Large) {
    throw CLI::ValidationError(
        cat("--threads is for processors with several cores, and cannot go with --target ", arguments.target.name));
  }
  check_precision(arguments.target);
}

}  // namespace ingot::options
