#include "frontend/tflite/importer.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/inputs.h"
#include "frontend/tflite/custom_use.h"
#include "ir/limits.h"

namespace ingot::frontend::tflite {
namespace {

/// The others would take the two parts for one more axis.
void check_complex(const Call& call) {
  if (Names{"COMPLEX_ABS", "IMAG", "REAL", "RESHAPE", "RFFT2D", "SQUEEZE"}.contains(call.op.type)) return;
  for (const int64_t tensor : llvm::concat<const int64_t>(call.op.inputs, call.op.outputs))
    require(tensor < 0 || !call.frame().subgraph.tensors[tensor].is_complex, "it does not take complex numbers");
}

}  // namespace

std::string node_name(const OperatorDef& op, const Subgraph& subgraph) {
  const llvm::StringRef name = op.outputs.empty() ? "" : llvm::StringRef(subgraph.tensors[op.outputs[0]].name);
  return name.empty() ? cat(op.type, "_", &op - subgraph.operators.data()) : name.split(';').first.str();
}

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
  run_from(frame, 0);
  running_.pop_back();
  builder.sources = sources;
  Data outputs;
  for (const int64_t tensor : frame.subgraph.outputs)
    outputs.push_back(frame.held.contains(tensor) ? variables.read(declare_variable(frame, tensor))
                                                  : read(frame, tensor));
  return outputs;
}

void Importer::run_from(Frame& frame, size_t first) {
  const Nesting nested;
  for (size_t k = first; k < frame.subgraph.operators.size(); ++k) {
    const Value goes_on = apply(frame, frame.subgraph.operators[k]);
    if (goes_on == nullptr) continue;
    frame.may_have_stopped = true;
    const auto rest = [&] {
      run_from(frame, k + 1);
      return Values{};
    };
    branch(frame.subgraph.operators[k], goes_on, rest, [] { return Values{}; });
    return;
  }
}

Values Importer::branch(const OperatorDef& owner, Value condition, const std::function<Values()>& if_true,
                        const std::function<Values()>& if_false) {
  Values results;
  variables.within(owner, [&](const Names& carried) {
    const Values before = variables.read(carried);
    const auto carrying = [&](const std::function<Values()>& build) {
      variables.write(carried, before);
      Values values = build();
      llvm::append_range(values, variables.read(carried));
      return values;
    };
    results = builder.branch(condition, [&] { return carrying(if_true); }, [&] { return carrying(if_false); });
    variables.write(carried, results);
    results.resize(results.size() - carried.size());
  });
  return results;
}

void Importer::aside(const std::function<void(Region&)>& build) {
  Region& region = asides_.emplace_back();
  const Builder outer = std::exchange(builder, Builder(region, builder));
  build(region);
  builder = outer;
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
  return weights->value(builder, def.name, def.data ? *def.data : Tensor(def.dtype, def.shape));
}

void Importer::write(Frame& frame, int64_t tensor, const Datum& datum) {
  if (frame.subgraph.tensors[tensor].is_variable && std::holds_alternative<std::monostate>(frame.data[tensor])) {
    variables.write(declare_variable(frame, tensor), tensor_in(datum));
  } else {
    frame.data[tensor] = datum;
  }
  if (!frame.may_have_stopped || !llvm::is_contained(frame.subgraph.outputs, tensor)) return;
  frame.held.insert(tensor);
  variables.write(declare_variable(frame, tensor), tensor_in(datum));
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

Value Importer::apply(Frame& frame, const OperatorDef& op) {
  Budget::spend(Budget::Nodes, 1);
  const std::string name = node_name(op, frame.subgraph);
  builder.sources = {name};
  const auto located = [&](const Error& error) { return cat("node '", name, "' (", op.type, "): ", error.what()); };
  try {
    Call call(*this, frame, op);
    check_complex(call);
    const Operator* own = find_operator(op);
    const bool is_custom = library != nullptr && library->defines(op.type, own != nullptr);
    const auto [results, goes_on] = is_custom ? apply_custom(call, own, *library) : (*own)(call);
    require(results.size() >= op.outputs.size(), "it has ", op.outputs.size(), " outputs, but gives ", results.size());
    for (const auto& [tensor, result] : llvm::zip(op.outputs, results))
      write(frame, tensor, as_declared(result, frame.subgraph.tensors[tensor]));
    return goes_on;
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
