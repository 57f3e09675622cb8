#include "driver/harness_call.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "ir/access.h"

namespace ingot {

std::vector<RunParameter> parameters_of(const Program& program) {
  std::vector<RunParameter> parameters;
  for (const Size& size : program.sizes) parameters.push_back({.size = &size});
  for (int input : program.inputs) parameters.push_back({.input = &program.buffers[input]});
  for (int output : program.outputs) {
    const auto shared = std::ranges::find(parameters, &program.buffers[program.owner(output)], &RunParameter::input);
    (shared != parameters.end() && !program.ports_in_arena ? *shared : parameters.emplace_back()).output =
        &program.buffers[output];
  }
  for (int output : std::set(program.outputs.begin(), program.outputs.end())) {
    if (!is_static(program.buffers[output].type.shape)) parameters.push_back({.shape_of = &program.buffers[output]});
  }
  return parameters;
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

HarnessCall::HarnessCall(const Program& program, const std::vector<Tensor>& inputs)
    : program_(program), parameters_(parameters_of(program)), sizes_(sizes_of(program, inputs)) {
  for (const Size& size : program.sizes) given_.push_back(Tensor::of_ints({sizes_.at(size.symbol).constant()}));
  llvm::append_range(given_, inputs);
}

std::string HarnessCall::pack() const {
  std::string bytes;
  for (const RunParameter& parameter : parameters_) bytes += pack_number(length_of(parameter));
  for (const auto& [tensor, parameter] : llvm::zip(given_, parameters_)) {
    bytes += tensor.bytes();
    bytes.append(length_of(parameter) - tensor.bytes().size(), '\xFF');
  }
  return bytes;
}

std::vector<Type> HarnessCall::buffers() const {
  std::vector<Type> types;
  for (const RunParameter& parameter : parameters_)
    types.push_back({parameter.dtype(), {static_cast<int64_t>(length_of(parameter)) / size_of(parameter.dtype())}});
  return types;
}

std::vector<NamedTensor> HarnessCall::unpack(llvm::StringRef& bytes) const {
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
    require(std::ranges::equal(shape, type_of(*output).shape, possible), "the emitted code gave output '", output->name,
            "' the shape [", join(shape), "]");
    const int64_t length = Type{output->type.dtype, to_shape(shape)}.max_bytes();
    outputs.push_back(
        {output->name, Tensor::from_bytes(output->type.dtype, shape, contents[output].take_front(length))});
  }
  return outputs;
}

Type HarnessCall::type_of(const Buffer& buffer) const {
  return {buffer.type.dtype, Access{buffer.type.shape}.substitute(sizes_).index};
}

size_t HarnessCall::length_of(const RunParameter& parameter) const {
  if (parameter.size != nullptr) return sizeof(int64_t);
  if (parameter.shape_of != nullptr) return parameter.shape_of->type.shape.size() * sizeof(int64_t);
  if (program_.ports_in_arena) return parameter.tensor()->bytes();
  const auto bytes = [&](const Buffer* buffer) { return buffer != nullptr ? type_of(*buffer).max_bytes() : 0; };
  return std::max(bytes(parameter.input), bytes(parameter.output));
}

}  // namespace ingot
