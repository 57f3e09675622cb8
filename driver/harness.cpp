#include "driver/harness.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstring>

#include "embedded/harness.h"

namespace ingot {
namespace {

/// One argument of NAME_run. The harness holds each in a buffer.
struct Parameter {
  const Size* size = nullptr;
  const Buffer* input = nullptr;
  const Buffer* output = nullptr;  ///< A pair that is in place has both.
  const Buffer* shape_of = nullptr;

  DType dtype() const {
    const Buffer* tensor = input != nullptr ? input : output;
    return tensor != nullptr ? tensor->type.dtype : DType::I64;
  }
};

std::vector<Parameter> parameters_of(const Program& program) {
  std::vector<Parameter> parameters;
  for (const Size& size : program.sizes) parameters.push_back({.size = &size});
  for (int input : program.inputs) parameters.push_back({.input = &program.buffers[input]});
  for (int output : program.outputs) {
    const auto shared = std::ranges::find(parameters, &program.buffers[program.owner(output)], &Parameter::input);
    (shared != parameters.end() ? *shared : parameters.emplace_back()).output = &program.buffers[output];
  }
  for (int output : std::set(program.outputs.begin(), program.outputs.end())) {
    if (!is_static(program.buffers[output].type.shape)) parameters.push_back({.shape_of = &program.buffers[output]});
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
    bool in_place = false;
    for (const auto& [i, parameter] : llvm::enumerate(parameters)) {
      arguments += cat(parameter.size != nullptr ? ", *" : ", ", "static_cast<", c_name_of(parameter.dtype()),
                       "*>(buffers[", i, "])");
      in_place |= parameter.input != nullptr && parameter.output != nullptr;
    }
    const bool stateful = !program.states.empty();
    const std::string state = cat("static_cast<", name, "_state*>(state)");
    definitions += cat("#include \"emitted/", name, ".h\"\n",  //
                       "static int call_", name,
                       "(void* arena, [[maybe_unused]] void* state, [[maybe_unused]] void* const* buffers) {\n",  //
                       "  return ", name, "_run(arena", stateful ? ", " + state : "", arguments, ");\n}\n\n");
    rows +=
        cat("    {call_", name, ", ", stateful ? cat("[](void* state) { ", name, "_reset(", state, "); }") : "nullptr",
            ", ", llvm::StringRef(name).upper(), "_ARENA_BYTES, ", stateful ? cat("sizeof(", name, "_state)") : "0",
            ", ", program.sizes.size() + program.inputs.size(), ", ", parameters.size(), ", ",
            in_place ? "true" : "false", "},\n");
  }
  return cat("#include \"models.h\"\n\n", definitions, "const harness::Model harness::kModels[] = {\n", rows, "};\n");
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
        require(own == given_[i].bytes(), "the emitted code changed input '", parameter.input->name, "'");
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
    const auto bytes = [&](const Buffer* buffer) { return buffer != nullptr ? type_of(*buffer).max_bytes() : 0; };
    return std::max(bytes(parameter.input), bytes(parameter.output));
  }

  const Program& program_;
  std::vector<Parameter> parameters_;
  Bindings sizes_;
  std::vector<Tensor> given_;  ///< For the first parameters.
};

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
  std::string includes;
  for (const EmittedModel& model : models_) {
    replace_files(folder_ / "emitted", model.files);
    for (const SourceFile& file : model.files) {
      if (!file.name.ends_with(".cpp")) continue;
      if (models_.size() > 1) {
        includes += cat("#include \"emitted/", file.name, "\"\n");
      } else {
        command.push_back(path_in(folder_ / "emitted", file.name));
      }
    }
  }
  for (const auto& [name, text] : embedded::harness::files) add(folder_ / name, text);
  add(folder_ / "models.cpp", includes + print_table(models_));
  command.insert(command.end(), {"-o", folder_ / "harness"});
  output_of(command, cat("the emitted code did not build with ", command.front(), ":\n"));
}

std::vector<NamedTensor> Harness::run(size_t model, const std::vector<Tensor>& inputs) const {
  return run_steps(model, {inputs})[0];
}

std::vector<std::vector<NamedTensor>> Harness::run_steps(size_t model, const Steps& steps) const {
  const std::string bytes = call(model, steps, {});
  llvm::StringRef rest = bytes;
  std::vector<std::vector<NamedTensor>> outputs;
  for (const std::vector<Tensor>& inputs : steps)
    outputs.push_back(Call(models_.at(model).program, inputs).unpack(rest));
  return outputs;
}

std::vector<double> Harness::time(size_t model, const Steps& steps, double seconds) const {
  const std::string bytes = call(model, steps, {cat(seconds)});
  std::vector<double> samples(bytes.size() / sizeof(double));
  std::memcpy(samples.data(), bytes.data(), samples.size() * sizeof(double));
  std::ranges::sort(samples);
  return samples;
}

std::string Harness::call(size_t model, const Steps& steps, const Words& more_arguments) const {
  std::string bytes = pack_number(steps.size());
  for (const std::vector<Tensor>& inputs : steps) bytes += Call(models_.at(model).program, inputs).pack();
  write_file(folder_ / "inputs", bytes);
  Words command = {folder_ / "harness", cat(model), folder_ / "inputs"};
  llvm::append_range(command, more_arguments);
  return output_of(command, "the model failed on these inputs: ");
}

}  // namespace ingot
