#include "frontend/nnabla/decode.h"

#include <google/protobuf/reflection.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/archive.h"
#include "frontend/nnabla/hdf5.h"
#include "frontend/nnabla/text.h"
#include "ir/limits.h"

namespace ingot::frontend::nnabla {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

template <class To, class Field>
To copy_of(const Field& field) {
  return To(field.begin(), field.end());
}

std::vector<const FieldDescriptor*> fields_in(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

template <class Number>
Reals numbers_in(const Message& message, const FieldDescriptor* field) {
  return copy_of<Reals>(message.GetReflection()->GetRepeatedFieldRef<Number>(message, field));
}

Attribute attribute_of(const Message& group, const FieldDescriptor* field) {
  const auto& fields = *group.GetReflection();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING: return {fields.GetString(group, field)};
    case FieldDescriptor::CPPTYPE_BOOL: return {"", {1}};
    case FieldDescriptor::CPPTYPE_DOUBLE: return {"", {fields.GetDouble(group, field)}, true};
    case FieldDescriptor::CPPTYPE_FLOAT:
      return {"", field->is_repeated() ? numbers_in<float>(group, field) : Reals{fields.GetFloat(group, field)}, true};
    case FieldDescriptor::CPPTYPE_INT64:
      if (field->is_repeated()) return {"", numbers_in<int64_t>(group, field)};
      return {"", {static_cast<double>(fields.GetInt64(group, field))}};
    default: return {"", numbers_in<int64_t>(fields.GetMessage(group, field), nnp::Sizes::descriptor()->field(0))};
  }
}

/// In a binary file, these have only numbers. As attributes that nothing reads, they are refused.
void add_unknown_fields(const Message& message, FunctionDef& function) {
  const auto& unknown = message.GetReflection()->GetUnknownFields(message);
  for (int k = 0; k < unknown.field_count(); ++k) {
    const int number = unknown.field(k).number();
    if (!message.GetDescriptor()->IsReservedNumber(number)) function.attributes[cat("number ", number)] = {"", {1}};
  }
}

FunctionDef function_of(const nnp::Function& message, FunctionDef function) {
  function.name = message.name();
  function.type = message.type();
  function.inputs = copy_of<Texts>(message.input());
  function.outputs = copy_of<Texts>(message.output());
  function.repeats = copy_of<Texts>(message.repeat_id());
  add_unknown_fields(message, function);
  for (const FieldDescriptor* field : fields_in(message)) {
    if (field->message_type() == nullptr) continue;
    const Message& group = nnp::Function::GetReflection()->GetMessage(message, field);
    function.groups.push_back(field->name());
    for (const FieldDescriptor* each : fields_in(group)) function.attributes[each->name()] = attribute_of(group, each);
    add_unknown_fields(group, function);
  }
  return function;
}

NetworkDef network_of(const nnp::Network& message, Undeclared& undeclared) {
  NetworkDef network{message.name(), message.batch_size()};
  for (const nnp::Repeat& repeat : message.repeat_info()) network.repeats[repeat.id()] = repeat.times();
  for (const nnp::Variable& each : message.variable()) {
    const VariableDef variable{copy_of<Ints>(each.shape().dim()),
                               each.type() == "Parameter",
                               copy_of<Texts>(each.repeat_id()),
                               {each.initializer().type(), each.initializer().multiplier()},
                               network.variables.size()};
    network.variables[each.name()] = variable;
  }
  for (const nnp::Function& each : message.function())
    network.functions.push_back(function_of(each, undeclared[&each]));
  return network;
}

template <class Runner>
void add_generators(const Runner& runner, Generators& generators) {
  for (const nnp::Generator& each : runner.generator_variable())
    generators[each.variable_name()] = {each.type(), each.multiplier()};
}

ExecutorDef executor_of(const nnp::Executor& message) {
  ExecutorDef executor{message.name(), message.network_name()};
  for (const nnp::Port& port : message.data_variable()) {
    executor.inputs.push_back(port.variable_name());
    executor.data_names.push_back(port.data_name());
  }
  for (const nnp::Port& port : message.output_variable()) executor.outputs.push_back(port.variable_name());
  add_generators(message, executor.generators);
  executor.evaluations = message.num_evaluations();
  executor.back_propagates = message.need_back_propagation();
  return executor;
}

Tensor tensor_in(const nnp::Parameter& parameter) {
  const Ints shape = copy_of<Ints>(parameter.shape().dim());
  const bool possible = std::ssize(shape) <= kMaxRank && llvm::all_of(shape, [](int64_t size) { return size >= 0; });
  require(possible && max_elements(to_shape(shape)) == parameter.data_size(), "parameter '", parameter.variable_name(),
          "' holds ", parameter.data_size(), " numbers, but its shape is [", join(shape), "]");
  Tensor tensor(DType::F32, shape);
  llvm::copy(parameter.data(), tensor.mutable_elements<float>().begin());
  return tensor;
}

void decode_message(ModelDef& model, llvm::StringRef bytes, bool is_text) {
  require(std::ssize(bytes) < kMaxMessageBytes, "it is larger than the limit of 2 GiB");
  nnp::File file;
  Undeclared undeclared = is_text ? parse_text(bytes, file) : Undeclared{};
  require(is_text || file.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
          "this is not an nnabla message, or it is damaged or truncated");
  for (const nnp::Network& network : file.network()) model.networks.push_back(network_of(network, undeclared));
  for (const nnp::Executor& executor : file.executor()) model.executors.push_back(executor_of(executor));
  for (const nnp::Trainer& trainer : llvm::concat<const nnp::Trainer>(file.optimizer(), file.monitor()))
    add_generators(trainer, model.training_generators[trainer.network_name()]);
  for (const nnp::Parameter& each : file.parameter())
    model.parameters[parameter_key(each.variable_name())] = tensor_in(each);
}

bool names_text(llvm::StringRef name) {
  return name.ends_with_insensitive(".nntxt") || name.ends_with_insensitive(".prototxt");
}

void decode_plain_file(ModelDef& model, llvm::StringRef name, llvm::StringRef bytes) {
  if (!name.ends_with_insensitive(".h5") && !bytes.starts_with("\x89HDF"))
    return decode_message(model, bytes, names_text(name));
  decode_message(model, message_from_hdf5(bytes), /*is_text=*/false);
}

/// Archives also hold the optimizers' state, and whatever else Neural Network Console puts there.
bool is_part_of_model(llvm::StringRef name) {
  return !name.starts_with("__MACOSX/") &&
         (names_text(name) || name.ends_with_insensitive(".protobuf") || name.ends_with_insensitive(".h5"));
}

}  // namespace

std::string parameter_key(llvm::StringRef name) {
  llvm::SmallVector<llvm::StringRef> parts;
  name.split(parts, '/', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  return llvm::join(parts, "/");
}

void decode_into(ModelDef& model, llvm::StringRef name, llvm::StringRef bytes) {
  const Budget budget;
  const bool is_zip = bytes.starts_with("PK");
  require(is_zip || !name.ends_with_insensitive(".nnp"), "this is not a zip archive, as an .nnp file is");
  if (!is_zip) return decode_plain_file(model, name, bytes);
  for (const ZipEntry& entry : unzip(bytes, kMaxMessageBytes, is_part_of_model)) {
    try {
      decode_plain_file(model, entry.name, entry.bytes);
    } catch (const Error& error) {
      fail(entry.name, ": ", error.what());
    }
  }
}

}  // namespace ingot::frontend::nnabla
