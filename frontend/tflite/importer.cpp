#include "frontend/tflite/importer.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/inputs.h"
#include "frontend/tflite/operator_table.h"

namespace ingot::frontend::tflite {
namespace {

/// Operators have no names, so each goes by its first result's. A converter lists there all that it has fused.
std::string name_of(const OperatorDef& op, const Subgraph& subgraph) {
  const llvm::StringRef name = op.outputs.empty() ? "" : llvm::StringRef(subgraph.tensors[op.outputs[0]].name);
  return name.empty() ? cat(op.type, "_", &op - subgraph.operators.data()) : name.split(';').first.str();
}

}  // namespace

Value tensor_in(const Datum& datum) {
  require(std::holds_alternative<Value>(datum), "a resource variable is given where a tensor is needed");
  return std::get<Value>(datum);
}

Data Importer::run(int64_t subgraph, const Data& inputs) {
  require(!llvm::is_contained(running_, subgraph), "subgraph ", subgraph, " runs itself");
  Frame frame{subgraph, model_.subgraphs[subgraph], Data(model_.subgraphs[subgraph].tensors.size())};
  require(inputs.size() == frame.subgraph.inputs.size(), "subgraph ", subgraph, " takes ", frame.subgraph.inputs.size(),
          " inputs, but is given ", inputs.size());
  for (const auto& [tensor, input] : llvm::zip(frame.subgraph.inputs, inputs)) frame.data[tensor] = input;
  const std::vector<std::string> sources = builder.sources;
  running_.push_back(subgraph);
  for (const OperatorDef& op : frame.subgraph.operators) apply(frame, op);
  running_.pop_back();
  builder.sources = sources;
  Data outputs;
  for (const int64_t tensor : frame.subgraph.outputs) outputs.push_back(read(frame, tensor));
  return outputs;
}

std::string Importer::declare_variable(const Frame& frame, int64_t tensor) {
  const TensorDef& def = frame.subgraph.tensors[tensor];
  const std::string name = cat(def.name.empty() ? "variable" : def.name, "_", frame.index, "_", tensor);
  const bool offset = def.dtype == DType::I8 && def.is_quantized();
  variables.declare(name, {def.dtype, to_shape(def.shape)}, offset ? def.zero_points[0] : 0);
  return name;
}

Datum Importer::read(Frame& frame, int64_t tensor) {
  if (!std::holds_alternative<std::monostate>(frame.data[tensor])) return frame.data[tensor];
  const TensorDef& def = frame.subgraph.tensors[tensor];
  require(def.fault.empty(), def.fault);
  if (def.is_variable) return variables.read(declare_variable(frame, tensor));
  require(def.data || llvm::is_contained(def.shape, 0), "nothing computes tensor '", def.name, "'");
  return builder.constant(def.data ? *def.data : Tensor(def.dtype, def.shape));
}

void Importer::write(Frame& frame, int64_t tensor, const Datum& datum) {
  if (frame.subgraph.tensors[tensor].is_variable && std::holds_alternative<std::monostate>(frame.data[tensor])) {
    variables.write(declare_variable(frame, tensor), tensor_in(datum));
  } else {
    frame.data[tensor] = datum;
  }
}

// TFLite Micro computes no shapes, and so runs models whose operators reshape their results along the way.
Datum Importer::as_declared(const Datum& datum, const TensorDef& tensor) {
  if (!std::holds_alternative<Value>(datum)) return datum;
  require(tensor.fault.empty(), tensor.fault);
  const Value value = std::get<Value>(datum);
  require(value->dtype == tensor.dtype, "it gives ", *value, ", but tensor '", tensor.name, "' is ", tensor.dtype);
  const Shape shape = to_shape(tensor.shape);
  const bool holds = !resized && !shape.empty() && tensor.open_axes.empty();
  return holds && element_count(shape) == element_count(value->shape) ? builder.reshape(value, shape) : value;
}

void Importer::apply(Frame& frame, const OperatorDef& op) {
  const std::string name = name_of(op, frame.subgraph);
  builder.sources = {name};
  const auto located = [&](const Error& error) { return cat("node '", name, "' (", op.type, "): ", error.what()); };
  try {
    Call call(*this, frame, op);
    const Data results = (*find_operator(op))(call).data;
    require(results.size() >= op.outputs.size(), "it has ", op.outputs.size(), " outputs, but gives ", results.size());
    for (const auto& [tensor, result] : llvm::zip(op.outputs, results))
      write(frame, tensor, as_declared(result, frame.subgraph.tensors[tensor]));
  } catch (const NeedsConstant& need) {
    throw NeedsConstant(located(need), need.inputs);
  } catch (const Error& error) {
    fail(located(error));
  }
}

void Importer::needs_constant(const std::string& message, Value value) const {
  Names inputs;
  for (const Value argument : integers.origins({value}, {}).arguments) {
    if (!input_names.contains(argument)) throw NeedsConstant(message, {});
    inputs.insert(input_names.at(argument));
  }
  throw NeedsConstant(message, inputs);
}

}  // namespace ingot::frontend::tflite
