#include "driver/harness.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstring>

#include "embedded/harness.h"

namespace ingot {
namespace {

/// One buffer that the caller of NAME_run passes.
struct Parameter {
  const Buffer* input = nullptr;
  const Buffer* output = nullptr;  ///< A pair that is in place has both.

  DType dtype() const { return (input != nullptr ? input : output)->type.dtype; }
  int64_t bytes() const {
    return std::max(input != nullptr ? input->bytes() : 0, output != nullptr ? output->bytes() : 0);
  }
};

std::vector<Parameter> parameters_of(const Program& program) {
  std::vector<Parameter> parameters;
  for (int input : program.inputs) parameters.push_back({.input = &program.buffers[input]});
  for (int output : program.outputs) {
    const auto shared = std::ranges::find(program.inputs, program.owner(output));
    Parameter& parameter =
        shared != program.inputs.end() ? parameters[shared - program.inputs.begin()] : parameters.emplace_back();
    parameter.output = &program.buffers[output];
  }
  return parameters;
}

/// The source that defines harness::kModels.
std::string print_table(const std::vector<EmittedModel>& models) {
  std::string definitions;
  std::string rows;
  for (const auto& [name, program, files] : models) {
    const std::vector<Parameter> parameters = parameters_of(program);
    std::string arguments;
    std::string sizes;
    bool in_place = false;
    for (const auto& [i, parameter] : llvm::enumerate(parameters)) {
      arguments += cat(", static_cast<", c_name_of(parameter.dtype()), "*>(buffers[", i, "])");
      sizes += cat(parameter.bytes(), ", ");
      in_place |= parameter.input != nullptr && parameter.output != nullptr;
    }
    definitions += cat("#include \"emitted/", name, ".h\"\n",                                //
                       "static int call_", name, "(void* arena, void* const* buffers) {\n",  //
                       "  return ", name, "_run(arena", arguments, ");\n}\n",                //
                       "static const size_t bytes_of_", name, "[] = {", sizes, "0};\n\n");
    const std::string upper = llvm::StringRef(name).upper();
    rows += cat("    {call_", name, ", ", upper, "_ARENA_BYTES, ", upper, "_INDEX_OUT_OF_RANGE, ", upper,
                "_SIZE_OUT_OF_RANGE, ", program.inputs.size(), ", ", parameters.size(), ", bytes_of_", name, ", ",
                in_place ? "true" : "false", "},\n");
  }
  return cat("#include \"models.h\"\n\n", definitions, "const harness::Model harness::kModels[] = {\n", rows, "};\n");
}

std::string pack_inputs(const Program& program, const std::vector<Tensor>& inputs) {
  require(inputs.size() == program.inputs.size(), "the model takes ", program.inputs.size(), " inputs, not ",
          inputs.size());
  std::string bytes;
  const std::vector<Parameter> parameters = parameters_of(program);
  for (const auto& [tensor, parameter] : llvm::zip(inputs, parameters)) {
    require(tensor.type() == parameter.input->type, "input '", parameter.input->name, "' is ", parameter.input->type,
            ", not ", tensor.type());
    bytes += tensor.bytes();
    bytes.append(parameter.bytes() - tensor.bytes().size(), '\xFF');
  }
  return bytes;
}

std::vector<NamedTensor> unpack_outputs(const Program& program, const std::vector<Tensor>& inputs,
                                        llvm::StringRef bytes) {
  std::map<const Buffer*, llvm::StringRef> contents;
  const std::vector<Parameter> parameters = parameters_of(program);
  for (const auto& [i, parameter] : llvm::enumerate(parameters)) {
    if (parameter.output != nullptr) {
      contents[parameter.output] = bytes.take_front(parameter.output->bytes());
    } else {
      require(bytes.starts_with(inputs[i].bytes()), "the emitted code changed input '", parameter.input->name, "'");
    }
    bytes = bytes.substr(parameter.bytes());
  }
  std::vector<NamedTensor> outputs;
  for (int output : program.outputs) {
    const Buffer& buffer = program.buffers[output];
    outputs.push_back(
        {buffer.name, Tensor::from_bytes(buffer.type.dtype, to_ints(buffer.type.shape), contents[&buffer])});
  }
  return outputs;
}

/// The program's standard output. Its warnings are passed on.
std::string output_of(const Words& command, llvm::StringRef failure) {
  Outcome outcome = run_process(command);
  require(outcome.status == 0, failure, llvm::StringRef(outcome.errors).rtrim());
  llvm::errs() << outcome.errors;
  return std::move(outcome.output);
}

}  // namespace

Harness::Harness(std::vector<EmittedModel> models, const Words& flags) : models_(std::move(models)) {
  Words command = compiler_command(flags);
  const auto add = [&](const std::string& path, llvm::StringRef text) {
    write_file(path, text);
    if (path.ends_with(".cpp")) command.push_back(path);
  };
  make_folder(folder_ / "emitted");
  for (const EmittedModel& model : models_) {
    for (const SourceFile& file : model.files) add(path_in(folder_ / "emitted", file.name), file.text);
  }
  for (const auto& [name, text] : embedded::harness::files) add(folder_ / name, text);
  add(folder_ / "models.cpp", print_table(models_));
  command.insert(command.end(), {"-o", folder_ / "harness"});
  output_of(command, cat("the emitted code did not build with ", command.front(), ":\n"));
}

std::vector<NamedTensor> Harness::run(size_t model, const std::vector<Tensor>& inputs) const {
  return unpack_outputs(models_.at(model).program, inputs, call(model, inputs, {}));
}

std::vector<double> Harness::time(size_t model, const std::vector<Tensor>& inputs, double seconds) const {
  const std::string bytes = call(model, inputs, {cat(seconds)});
  std::vector<double> samples(bytes.size() / sizeof(double));
  std::memcpy(samples.data(), bytes.data(), samples.size() * sizeof(double));
  std::ranges::sort(samples);
  return samples;
}

std::string Harness::call(size_t model, const std::vector<Tensor>& inputs, const Words& more_arguments) const {
  write_file(folder_ / "inputs", pack_inputs(models_.at(model).program, inputs));
  Words command = {folder_ / "harness", cat(model), folder_ / "inputs"};
  llvm::append_range(command, more_arguments);
  return output_of(command, "the model failed on these inputs: ");
}

}  // namespace ingot
