#include "frontend/onnx/importer.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/onnx/containers.h"
#include "frontend/onnx/custom.h"
#include "frontend/onnx/labels.h"
#include "frontend/onnx/narrow_operands.h"
#include "frontend/onnx/operator_table.h"
#include "frontend/onnx/port_quantization.h"
#include "ir/limits.h"
#include "ir/readable.h"

namespace ingot::frontend {
namespace {

/// An input with more elements than two per axis is data, whatever depends on it.
constexpr int64_t kMaxShapeElements = int64_t{2} * kMaxRank;

bool may_hold_sizes(Value input) { return is_static(input->shape) && max_elements(input->shape) <= kMaxShapeElements; }

Names symbols_in_shapes(const Values& tensors) {
  Names symbols;
  for (const Value tensor : tensors) {
    for (const IndexExpr& size : tensor->shape) size.collect_variables(symbols);
  }
  return symbols;
}

/// The node's attributes, with those of the call in place of parameters.
AttributeMap attributes_of(const NodeDef& node, const Scope& scope) {
  AttributeMap attributes;
  for (const auto& [name, attribute] : node.attributes) {
    const auto* parameter = std::get_if<Parameter>(&attribute);
    if (parameter == nullptr) {
      attributes.emplace(name, attribute);
      continue;
    }
    require(scope.parameters != nullptr, "attribute '", name, "' refers to a function's, but is in no function");
    if (scope.parameters->contains(parameter->name)) attributes.emplace(name, scope.parameters->at(parameter->name));
  }
  return attributes;
}

/// Some exporters hold all weights in Constant nodes. Others keep only settings there, which a pattern should not
/// match.
Datum as_weight(Importer& importer, const std::string& name, const Datum& constant) {
  const Tensor* held = std::holds_alternative<Value>(constant) ? constant_in(std::get<Value>(constant)) : nullptr;
  if (held == nullptr || (!importer.model().graph.weights.empty() && !importer.weights->is_spelled_out(name)))
    return constant;
  const Value input = importer.weights->input_for(name, *held);
  return input != nullptr ? input : constant;
}

Graph make_graph(const ModelDef& model, const ReadOptions& options, const InputLayout& layout,
                 const std::vector<Input>& inputs, const std::vector<Size>& sizes) {
  Graph graph{.sizes = sizes};
  Importer importer(model, graph.body);
  importer.sizes = sizes;
  importer.max_trips = options.max_trips;
  NamedWeights weights(options);
  importer.weights = &weights;
  importer.library = options.library.get();
  importer.as_stated = options.shapes.empty() && llvm::all_of(model.inputs, [](const DeclaredInput& input) {
                         return input.shape && llvm::all_of(*input.shape, [](const DeclaredSize& size) {
                                  return size.value.has_value();
                                });
                       });
  Values arguments;
  for (const Input& input : inputs) {
    if (input.is_seed) {
      if (input.constant) importer.seed_value = importer.builder.constant(*input.constant);
      continue;
    }
    if (input.constant) {
      arguments.emplace_back(importer.builder.constant(*input.constant));
      continue;
    }
    const Value argument = graph.body.add_argument({input.dtype, input.shape});
    arguments.emplace_back(argument);
    graph.input_names.push_back(input.name);
    importer.input_names[argument] = input.name;
  }

  Data outputs;
  try {
    outputs = importer.import_graph(model.graph, layout.group(arguments), {.opsets = &model.opsets});
  } catch (const NeedsConstant& need) {
    weights.refuse_settings(need.inputs);
    throw;
  }
  if (importer.seed_value != nullptr && !inputs.back().constant) graph.input_names.push_back(inputs.back().name);
  for (const auto& [port, output] : llvm::zip(model.output_ports, outputs)) add_outputs(graph, port, output);
  graph.quantization = port_quantization(model.graph);
  for (const auto& [name, output] : llvm::zip(graph.output_names, graph.body.results)) {
    if (const Labels* labels = labels_of(importer, output)) graph.labels[name] = *labels;
    if (const Names deciding = importer.inputs_deciding(symbols_in_shapes({output})); !deciding.empty()) {
      throw NeedsConstant(cat("the shape of output '", name, "' is known only at run time"), deciding);
    }
  }
  weights.add_to(graph);
  return graph;
}

}  // namespace

Value tensor_in(const Datum& datum, const std::string& what) {
  require(!std::holds_alternative<std::monostate>(datum), what, " is missing");
  require(std::holds_alternative<Value>(datum), what, " is a sequence, but must be a tensor");
  return std::get<Value>(datum);
}

Values tensors_in(const Data& data) {
  Values tensors;
  for (const Datum& datum : data) {
    if (const Value* tensor = std::get_if<Value>(&datum)) tensors.push_back(*tensor);
    if (const Stack* stack = std::get_if<Stack>(&datum)) tensors.push_back(stack->items);
    if (const Values* items = std::get_if<Values>(&datum)) llvm::append_range(tensors, *items);
  }
  return tensors;
}

Data refill(Data data, const Values& tensors) {
  auto next = tensors.begin();
  for (Datum& datum : data) {
    if (Value* tensor = std::get_if<Value>(&datum)) *tensor = *next++;
    if (Stack* stack = std::get_if<Stack>(&datum)) stack->items = *next++;
    if (Values* items = std::get_if<Values>(&datum)) {
      for (Value& item : *items) item = *next++;
    }
  }
  return data;
}

const Datum& Scope::find(const std::string& name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
    if (const auto found = scope->names.find(name); found != scope->names.end()) return found->second;
  }
  fail("nothing defines '", name, "'");
}

Value Importer::seed() {
  if (seed_value == nullptr) seed_value = region_->add_argument({DType::U64});
  return seed_value;
}

Data Importer::import_graph(const GraphDef& graph, const Data& inputs, Scope scope) {
  require(inputs.size() == graph.inputs.size(), "the subgraph takes ", graph.inputs.size(), " inputs, but is given ",
          inputs.size());
  const Nesting nested;
  Budget::spend(Budget::Nodes, 1 + std::ssize(graph.nodes));
  const std::vector<std::string> sources = std::exchange(builder.sources, {});
  for (const auto& [name, input] : llvm::zip(graph.inputs, inputs)) scope.names[name] = input;
  for (const auto& [name, tensor] : graph.weights) scope.names[name] = weights->value(builder, name, tensor);
  for (const auto& [name, texts] : graph.strings) labels[std::get<Value>(scope.names[name])] = {texts};
  for (const NodeDef& node : graph.nodes) import_node(node, scope);
  builder.sources = sources;

  Data outputs;
  for (const std::string& name : graph.outputs) {
    outputs.push_back(scope.find(name));
    require(scope.outer == nullptr || labels_of(*this, outputs.back()) == nullptr, "a subgraph cannot give strings");
  }
  return outputs;
}

Names Importer::inputs_deciding(const Names& symbols) const {
  const auto is_setting = [&](Value x) { return input_names.contains(x) && !is_float(x->dtype) && may_hold_sizes(x); };
  Names inputs;
  for (const std::string& symbol : symbols) {
    const Integers::Origins origins = integers.origins({}, {symbol});
    if (!origins.is_arithmetic || !llvm::all_of(origins.arguments, is_setting)) continue;
    for (const Value argument : origins.arguments) inputs.insert(input_names.at(argument));
  }
  return inputs;
}

void Importer::needs_constant(const std::string& message, const Values& values, const Names& symbols) const {
  const Integers::Origins origins = integers.origins(values, symbols);
  Names inputs;
  for (const Value argument : origins.arguments) {
    if (const auto match = weights->match_of(argument); match && may_hold_sizes(argument)) inputs.insert(*match);
    const auto name = input_names.find(argument);
    if (name == input_names.end()) continue;
    if (!may_hold_sizes(argument)) {
      throw NeedsConstant(cat(message, ", since it depends on the data in input '", name->second, "'"), {});
    }
    inputs.insert(name->second);
  }
  std::string flags;
  for (const Size& size : sizes) {
    if (inputs.empty() && origins.symbols.contains(size.symbol)) flags += " --dim " + shell_word(size.name + "=N");
  }
  throw NeedsConstant(flags.empty() ? message : cat(message, "; narrow the range, or fix the size with", flags),
                      inputs);
}

void Importer::needs_decided(const std::string& message, Value condition) const {
  for (const Value argument : integers.origins({condition}, {}).arguments) {
    if (!is_float(argument->dtype) || !input_names.contains(argument)) continue;
    throw NeedsConstant(cat(message, "; it depends on the data in input '", input_names.at(argument), "'"), {});
  }
  needs_constant(message, {condition});
}

void Importer::import_node(const NodeDef& node, Scope& scope) {
  builder.sources = {scope.prefix + node.name};
  const auto located = [&](const Error& error) {
    return cat("node '", node.name, "' (", node.op_type, "): ", error.what());
  };
  Data inputs;
  try {
    for (const std::string& name : node.inputs) inputs.push_back(name.empty() ? Datum{} : scope.find(name));
    const Data outputs = apply(node, inputs, scope);
    for (const auto& [position, name] : llvm::enumerate(node.outputs)) {
      if (name.empty()) continue;
      require(position < outputs.size(), "its output ", position, ", '", name, "', is not supported");
      scope.names[name] =
          node.op_type == "Constant" ? as_weight(*this, scope.prefix + name, outputs[position]) : outputs[position];
    }
  } catch (const NeedsConstant& need) {
    throw NeedsConstant(located(need), need.inputs);
  } catch (const Error& error) {
    // Sizes that could not be proved to agree may well agree once they are known.
    if (const Names symbols = symbols_in_shapes(tensors_in(inputs)); !symbols.empty())
      needs_constant(located(error), {}, symbols);
    fail(located(error));
  }
}

Data Importer::apply(const NodeDef& node, const Data& inputs, const Scope& scope) {
  const auto own = [&](AttributeMap& defaults) { return apply_own(node, inputs, scope, defaults); };
  const auto opset = scope.opsets->find(node.domain);
  const bool is_known =
      model_->function_for(node) != nullptr ||
      (opset != scope.opsets->end() && find_operator(node.domain, node.op_type, opset->second) != nullptr);
  if (AttributeMap unused; library == nullptr || !library->defines(operator_name(node), is_known)) return own(unused);
  return apply_custom(*this, node, scope, inputs, attributes_of(node, scope), is_known ? OwnOperator(own) : nullptr);
}

Data Importer::apply_own(const NodeDef& node, const Data& inputs, const Scope& scope, AttributeMap& defaults) {
  if (const FunctionDef* function = model_->function_for(node)) return call(*function, node, inputs, scope);
  const Labels* handed_on = labels_through(*this, node, inputs);
  return with_wide_operands(builder, node, inputs, [&](const Data& operands) {
    NodeContext context(*this, scope, node, operands, attributes_of(node, scope));
    Data outputs = find_operator(node.domain, node.op_type, context.opset())->apply(context);
    context.require_all_read();
    defaults = context.defaults();
    defaults.emplace("opset", context.opset());
    if (handed_on != nullptr) outputs[0] = with_labels(*this, std::get<Value>(outputs[0]), *handed_on);
    return outputs;
  });
}

Data Importer::call(const FunctionDef& function, const NodeDef& node, Data inputs, const Scope& scope) {
  AttributeMap parameters = attributes_of(node, scope);
  for (const auto& [name, attribute] : parameters) {
    require(function.parameters.contains(name) || function.defaults.contains(name), "the function has no attribute '",
            name, "'");
  }
  parameters.insert(function.defaults.begin(), function.defaults.end());
  if (inputs.size() < function.body.inputs.size()) inputs.resize(function.body.inputs.size());
  return import_graph(function.body, inputs, {nullptr, &function.opsets, &parameters, scope.prefix + node.name + "/"});
}

Model import_onnx(const ModelDef& model, const ReadOptions& options) {
  require_supported_operators(model, options.library.get());
  require(model.fault.empty(), model.fault);
  require(!model.graph.outputs.empty(), "the model has no outputs");
  const InputLayout layout(model, options);
  std::vector<DeclaredInput> declared = layout.tensors();
  if (may_draw(model)) declared.push_back(seed_input(model.graph.inputs, model.graph.outputs));
  return bind_inputs(declared, options, [&](const auto& inputs, const auto& sizes) {
    return make_graph(model, options, layout, inputs, sizes);
  });
}

}  // namespace ingot::frontend
