#include "driver/harness.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <cmath>

#include "codegen/code.h"
#include "codegen/weights_file.h"
#include "driver/gpu.h"
#include "driver/harness/models.h"
#include "driver/linked_weights.h"
#include "driver/progress.h"
#include "embedded/harness.h"
#include "passes/ram.h"

namespace ingot {
namespace {

/// One argument of NAME_run. The harness holds each in a buffer.
struct Parameter {
  const Size* size = nullptr;
  const Buffer* input = nullptr;
  const Buffer* output = nullptr;  ///< A pair that is in place has both.
  const Buffer* shape_of = nullptr;

  const Buffer* tensor() const { return input != nullptr ? input : output; }
  DType dtype() const { return tensor() != nullptr ? tensor()->type.dtype : DType::I64; }
};

std::vector<Parameter> parameters_of(const Program& program) {
  std::vector<Parameter> parameters;
  for (const Size& size : program.sizes) parameters.push_back({.size = &size});
  for (int input : program.inputs) parameters.push_back({.input = &program.buffers[input]});
  for (int output : program.outputs) {
    const auto shared = std::ranges::find(parameters, &program.buffers[program.owner(output)], &Parameter::input);
    (shared != parameters.end() && !program.ports_in_arena ? *shared : parameters.emplace_back()).output =
        &program.buffers[output];
  }
  for (int output : std::set(program.outputs.begin(), program.outputs.end())) {
    if (!is_static(program.buffers[output].type.shape)) parameters.push_back({.shape_of = &program.buffers[output]});
  }
  return parameters;
}

std::string print_hook(const std::string& name, const char* when) {
  return cat("void ", name, "_kernel_", when, "(int kernel) { harness::", when, "_kernel(kernel); }\n");
}

bool has_pool(const EmittedModel& model) {
  return std::ranges::count(model.files, model.name + "_pool.h", &SourceFile::name) > 0;
}

/// The first call starts the pool, and it ends with the program.
std::string print_pool(const std::string& name) {
  return cat("#include \"emitted/", name, "_pool.h\"\nstatic const ingot_parallel* pool_of_", name, "() {\n",
             "  static const struct Owner {\n    ingot_parallel* pool;\n    ~Owner() { ", name,
             "_pool_destroy(pool); }\n  } owner{", name, "_pool_create(", llvm::StringRef(name).upper(),
             "_THREADS)};\n  return owner.pool;\n}\n");
}

bool lies_in_arena(const Parameter& parameter, const Program& program) {
  return program.ports_in_arena && parameter.tensor() != nullptr;
}

/// NAME_function(...). On a GPU, the loaded model comes before the arguments, and `last` and the stream after them.
std::string print_call(const EmittedModel& model, llvm::StringRef function, const std::string& arguments,
                       const char* last = "") {
  const bool takes_file = weights_file_in(model.files) != nullptr && (!model.is_cuda() || function == "init");
  const std::string file = takes_file ? weights_getter(model.name) + "(), " : "";
  if (!model.is_cuda()) return cat(model.name, "_", function, "(", file, arguments, ")");
  return cat(model.name, "_", function, "(&loaded_", model.name, ", ", file, arguments, last, ", harness::stream)");
}

/// For a function that gives nothing but, on a GPU, an error.
std::string print_setup(const EmittedModel& model, const char* function, const std::string& argument) {
  const std::string call = print_call(model, function, argument);
  return cat("[](void* memory) { ", model.is_cuda() ? cat("harness::check(", call, ", \"", function, "\")") : call,
             "; }");
}

std::string print_run(const EmittedModel& model, const std::string& state) {
  const Program& program = model.program;
  std::string arguments = program.states.empty() ? "" : ", " + state;
  const std::vector<Parameter> parameters = parameters_of(program);
  for (const auto& [i, parameter] : llvm::enumerate(parameters)) {
    if (lies_in_arena(parameter, program)) continue;
    arguments += cat(parameter.size != nullptr ? ", *" : ", ", "static_cast<", c_name_of(parameter.dtype()),
                     "*>(buffers[", i, "])");
  }
  if (has_pool(model)) arguments += cat(", pool_of_", model.name, "()");
  return cat("[](void* arena, [[maybe_unused]] void* state, [[maybe_unused]] void* const* buffers) -> int { return ",
             print_call(model, model.function, "arena" + arguments, ", harness::gpu_status"), "; }");
}

std::string print_copies(const Program& program, bool inward) {
  std::string copies;
  const std::vector<Parameter> parameters = parameters_of(program);
  for (const auto& [i, parameter] : llvm::enumerate(parameters)) {
    const Buffer* tensor = inward ? parameter.input : parameter.output;
    if (tensor == nullptr || !lies_in_arena(parameter, program)) continue;
    const std::string place = cat("static_cast<char*>(arena) + ", tensor->offset), own = cat("buffers[", i, "]");
    copies += cat("memcpy(", inward ? place : own, ", ", inward ? own : place, ", ", tensor->bytes(), "); ");
  }
  return copies.empty() ? "nullptr" : cat("[](void* arena, void* const* buffers) { ", copies, "}");
}

/// The initializer of a harness::Model.
std::string print_row(const EmittedModel& model) {
  const Program& program = model.program;
  const std::vector<Parameter> parameters = parameters_of(program);
  const std::string upper = llvm::StringRef(model.name).upper(), type = model.name + "_state",
                    as_state = cat("static_cast<", type, "*>");
  const bool stateful = !program.states.empty();
  const auto element_bytes = [](const Parameter& parameter) { return static_cast<char>(size_of(parameter.dtype())); };
  const auto is_shared = [](const Parameter& parameter) { return parameter.input && parameter.output; };
  Words fields = {
      print_run(model, as_state + "(state)"),
      stateful ? print_setup(model, "reset", as_state + "(memory)") : "nullptr",
      print_copies(program, true),
      print_copies(program, false),
      upper + "_ARENA_BYTES",
      stateful ? cat("sizeof(", type, ")") : "0",
      upper + "_ARENA_ALIGNMENT",
      cat(program.sizes.size() + program.inputs.size()),
      cat(parameters.size()),
      c_string(join(parameters, "", element_bytes)),
      llvm::any_of(parameters, is_shared) ? "true" : "false",
      cat(model.profile ? model.first_kernel + program.kernels().size() : 0),
      weights_file_in(model.files) != nullptr ? cat("[] { ", weights_getter(model.name), "(); }") : "nullptr"};
  if (model.is_cuda())
    fields.insert(fields.end(),
                  {cat(program.sizes.size()), upper + "_WEIGHT_BYTES", print_setup(model, "init", "memory")});
  return cat("  {", join(fields, ",\n   "), "},\n");
}

/// The source that defines harness::kModels.
std::string print_table(const std::vector<EmittedModel>& models) {
  std::string text = "#include <string.h>\n\n#include \"models.h\"\n";
  for (const EmittedModel& model : models) {
    if (model.function != "run") continue;
    text += cat("#include \"emitted/", model.name, ".h\"\n");
    if (model.is_cuda()) text += cat("#include \"gpu.h\"\nstatic ", model.name, "_model loaded_", model.name, ";\n");
    if (has_pool(model)) text += print_pool(model.name);
    if (weights_file_in(model.files) != nullptr) text += declare_weights_getter(model.name) + ";\n";
    if (model.profile) text += print_hook(model.name, "begin") + print_hook(model.name, "end");
  }
  return cat(text, "\nconst harness::Model harness::kModels[] = {\n", join(models, "", print_row), "};\n");
}

Bindings sizes_of(const Program& program, const std::vector<Tensor>& inputs) {
  require(inputs.size() == program.inputs.size(), "the model takes ", program.inputs.size(), " inputs, not ",
          inputs.size());
  std::vector<Type> declared;
  std::vector<Type> given;
  for (const auto& [id, tensor] : llvm::zip(program.inputs, inputs)) {
    const Buffer& input = program.buffers[id];
    require(!is_static(input.type.shape) || tensor.type() == input.type, "input '", input.name, "' is ", input.type,
            ", not ", tensor.type());
    declared.push_back(input.type);
    given.push_back(tensor.type());
  }
  return bind_sizes(program.sizes, declared, given);
}

std::string pack_number(uint64_t number) { return {reinterpret_cast<const char*>(&number), sizeof number}; }

/// The buffers of one call. Each has its exact length, or the largest if that depends on data.
class Call {
 public:
  Call(const Program& program, const std::vector<Tensor>& inputs)
      : program_(program), parameters_(parameters_of(program)), sizes_(sizes_of(program, inputs)) {
    for (const Size& size : program.sizes) given_.push_back(Tensor::of_ints({sizes_.at(size.symbol).constant()}));
    llvm::append_range(given_, inputs);
  }

  std::string pack() const {
    std::string bytes;
    for (const Parameter& parameter : parameters_) bytes += pack_number(length_of(parameter));
    for (const auto& [tensor, parameter] : llvm::zip(given_, parameters_)) {
      bytes += tensor.bytes();
      bytes.append(length_of(parameter) - tensor.bytes().size(), '\xFF');
    }
    return bytes;
  }

  std::vector<Type> buffers() const {
    std::vector<Type> types;
    for (const Parameter& parameter : parameters_)
      types.push_back({parameter.dtype(), {static_cast<int64_t>(length_of(parameter)) / size_of(parameter.dtype())}});
    return types;
  }

  /// Takes this call's bytes off the front.
  std::vector<NamedTensor> unpack(llvm::StringRef& bytes) const {
    std::map<const Buffer*, llvm::StringRef> contents;
    std::map<const Buffer*, Ints> shapes;
    for (const auto& [i, parameter] : llvm::enumerate(parameters_)) {
      const llvm::StringRef own = bytes.take_front(length_of(parameter));
      bytes = bytes.substr(own.size());
      if (parameter.output != nullptr) {
        contents[parameter.output] = own;
      } else if (parameter.input != nullptr) {
        require(own.starts_with(given_[i].bytes()), "the emitted code changed input '", parameter.input->name, "'");
      } else if (parameter.shape_of != nullptr) {
        shapes[parameter.shape_of] = Tensor::from_bytes(DType::I64, {parameter.shape_of->type.rank()}, own).as_ints();
      }
    }
    std::vector<NamedTensor> outputs;
    for (int id : program_.outputs) {
      const Buffer* output = &program_.buffers[id];
      const Ints shape = shapes.contains(output) ? shapes[output] : to_ints(output->type.shape);
      const auto possible = [](int64_t size, const IndexExpr& extent) {
        return size >= std::max<int64_t>(extent.range().lo, 0) && size <= extent.range().hi;
      };
      require(std::ranges::equal(shape, type_of(*output).shape, possible), "the emitted code gave output '",
              output->name, "' the shape [", join(shape), "]");
      const int64_t length = Type{output->type.dtype, to_shape(shape)}.max_bytes();
      outputs.push_back(
          {output->name, Tensor::from_bytes(output->type.dtype, shape, contents[output].take_front(length))});
    }
    return outputs;
  }

 private:
  Type type_of(const Buffer& buffer) const {
    return {buffer.type.dtype, Access{buffer.type.shape}.substitute(sizes_).index};
  }

  size_t length_of(const Parameter& parameter) const {
    if (parameter.size != nullptr) return sizeof(int64_t);
    if (parameter.shape_of != nullptr) return parameter.shape_of->type.shape.size() * sizeof(int64_t);
    if (program_.ports_in_arena) return parameter.tensor()->bytes();
    const auto bytes = [&](const Buffer* buffer) { return buffer != nullptr ? type_of(*buffer).max_bytes() : 0; };
    return std::max(bytes(parameter.input), bytes(parameter.output));
  }

  const Program& program_;
  std::vector<Parameter> parameters_;
  Bindings sizes_;
  std::vector<Tensor> given_;  ///< For the first parameters.
};

template <class T>
std::vector<T> unpack_all(const std::string& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::copy_n(bytes.data(), values.size() * sizeof(T), reinterpret_cast<char*>(values.data()));
  return values;
}

void require_room(const Board& board, const Program& program) {
  const int64_t weights = program.weight_bytes(), ram = ram_of(program, target_named(board.target)).total();
  require(weights + ram <= board.memory_bytes, "the model needs ", weights, " bytes for weights and ", ram,
          " of RAM, but ", board.machine, ", the emulated board for ", board.target, ", holds ", board.memory_bytes,
          " in all; `compile` and `inspect` have no such limit");
}

}  // namespace

bool EmittedModel::is_cuda() const {
  return llvm::any_of(files, [](const SourceFile& file) { return file.name.ends_with(".cu"); });
}

Harness::Harness(std::vector<EmittedModel> models, const Words& flags, const Board* board, unsigned time_limit)
    : models_(std::move(models)), time_limit_(time_limit) {
  const Words sources = write_sources();
  if (board != nullptr && !board->is_hosted()) {
    for (const EmittedModel& model : models_) require_room(*board, model.program);
    firmware_.emplace(*board, folder_, sources, folder_ / "models.cpp", flags);
    return;
  }
  if (llvm::any_of(models_, std::mem_fn(&EmittedModel::is_cuda))) {
    cuda_toolkit().build(folder_, sources, flags);
    return;
  }
  if (board != nullptr) launch_ = emulator_command(*board);
  launch_.push_back(folder_ / "harness");
  Words command = compiler_command(board != nullptr ? cross_compiler(*board) : host_compiler(), flags);
  llvm::append_range(command, sources);
  if (llvm::any_of(models_, has_pool)) command.emplace_back("-pthread");
  command.insert(command.end(), {folder_ / "models.cpp", folder_ / "main.cpp", "-o", folder_ / "harness"});
  build_with(command);
}

// Gives the translation units of the emitted code.
Words Harness::write_sources() const {
  for (const auto& [name, text] : embedded::harness::files) write_file(folder_ / name, text);
  write_file(folder_ / "models.cpp", print_table(models_));
  Words sources;
  std::map<std::string, std::string> includes;  // For each language.
  for (const EmittedModel& model : models_) {
    if (model.function != "run") continue;
    const std::vector<SourceFile> files = with_linked_weights(model.name, model.files);
    replace_files(folder_ / "emitted", files);
    for (const SourceFile& file : files) {
      const llvm::StringRef extension = llvm::sys::path::extension(file.name);
      if (extension != ".cpp" && extension != ".cu") continue;
      sources.push_back(path_in(folder_ / "emitted", file.name));
      includes[cat("all", extension)] += cat("#include \"emitted/", file.name, "\"\n");
    }
  }
  if (models_.size() == 1) return sources;
  sources.clear();
  for (const auto& [name, text] : includes) write_file(sources.emplace_back(folder_ / name), text);
  return sources;
}

std::vector<NamedTensor> Harness::run(size_t model, const std::vector<Tensor>& inputs) const {
  return run_steps(model, {inputs})[0];
}

std::vector<std::vector<NamedTensor>> Harness::run_steps(size_t model, const Steps& steps) const {
  const std::string bytes = call(model, harness::Run, steps);
  llvm::StringRef rest = bytes;
  std::vector<std::vector<NamedTensor>> outputs;
  for (const std::vector<Tensor>& inputs : steps)
    outputs.push_back(Call(models_.at(model).program, inputs).unpack(rest));
  return outputs;
}

std::vector<double> Harness::time(size_t model, const Steps& steps, double seconds) const {
  std::vector<double> samples = unpack_all<double>(call(model, harness::Measure, steps, seconds));
  std::ranges::sort(samples);
  return samples;
}

double Harness::time_start(size_t model, const Steps& steps) const {
  return unpack_all<double>(call(model, harness::MeasureStart, steps)).at(0);
}

BoardCost Harness::count(size_t model, const Steps& steps) const {
  const std::vector<double> figures = unpack_all<double>(call(model, harness::Measure, steps));
  Words functions = {cat(models_.at(model).name, "_", models_[model].function)};
  if (!program(model).states.empty()) functions.push_back(models_[model].name + "_reset");
  if (weights_file_in(models_[model].files) != nullptr) functions.push_back(weights_getter(models_[model].name));
  return {std::llround(figures.at(0)), std::llround(figures.at(1)), firmware_.value().flash_bytes(functions)};
}

std::vector<KernelCost> Harness::profile(size_t model, const Steps& steps, double seconds) const {
  const auto costs = unpack_all<KernelCost>(call(model, harness::MeasureKernels, steps, seconds));
  return {costs.end() - std::ssize(program(model).kernels()), costs.end()};
}

std::string Harness::call(size_t model, int task, const Steps& steps, double seconds) const {
  const Progress progress(task == harness::Run ? "running" : "measuring");
  constexpr double kLongestSeconds = 1e9;  // Its nanoseconds fit 64 bits.
  std::string bytes = pack_number(model) + pack_number(task) +
                      pack_number(std::llround(1e9 * std::min(seconds, kLongestSeconds))) + pack_number(steps.size());
  std::vector<Type> buffers;
  for (const std::vector<Tensor>& inputs : steps) {
    const Call one(program(model), inputs);
    bytes += one.pack();
    llvm::append_range(buffers, one.buffers());
  }
  const std::string request = folder_ / "request";
  write_file(request, bytes);
  return output_of(firmware_                  ? firmware_->run(request, task != harness::Run, time_limit_)
                   : models_[model].is_cuda() ? cuda_toolkit().run(folder_, buffers)
                                              : run_process(launch_, request),
                   "the model failed on these inputs: ");
}

}  // namespace ingot
