// Chooses the subgraph to compile, and settles its inputs and outputs.
#include "frontend/tflite/read_tflite.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/inputs.h"
#include "frontend/tflite/importer.h"
#include "frontend/tflite/operator_table.h"
#include "ir/suggest.h"

namespace ingot::frontend {
namespace {

using namespace tflite;

struct Port {
  std::string name;
  const TensorDef* tensor;
};

struct Entry {
  int64_t subgraph;
  std::vector<Port> inputs, outputs;
};

std::string signature_names(const ModelDef& model) {
  return model.signatures.empty() ? "none"
                                  : join(model.signatures, ", ", [](auto& it) { return cat("'", it.name, "'"); });
}

/// By default the first subgraph, which is the one that TFLite Micro runs.
SignatureDef choose_signature(const ModelDef& model, const std::string& name) {
  for (const SignatureDef& signature : model.signatures) {
    if (name.empty() ? signature.subgraph == 0 : signature.name == name) return signature;
  }
  require(name.empty(), "--signature names '", name, "', but the model has ", signature_names(model),
          did_you_mean(name, model.signatures, std::mem_fn(&SignatureDef::name)));
  return {};
}

/// An output may have an input's name, unless `streamed`: streams are known by their names alone.
Entry entry_of(const ModelDef& model, const SignatureDef& signature, bool streamed) {
  const Subgraph& subgraph = model.subgraphs[signature.subgraph];
  Names taken;
  const auto ports = [&](const Ints& tensors, const std::map<int64_t, std::string>& names, const char* unnamed) {
    std::vector<Port> found;
    if (!streamed) taken.clear();
    for (const int64_t index : tensors) {
      const TensorDef& tensor = subgraph.tensors[index];
      require(tensor.fault.empty(), tensor.fault);
      std::string wanted = names.contains(std::ssize(found)) ? names.at(std::ssize(found)) : tensor.name;
      if (wanted.empty()) wanted = unnamed;
      std::string name = wanted;
      for (int copy = 2; !taken.insert(name).second; ++copy) name = cat(wanted, "_", copy);
      found.push_back({name, &tensor});
    }
    return found;
  };
  require(!subgraph.outputs.empty(), "the model has no outputs");
  return {signature.subgraph, ports(subgraph.inputs, signature.input_names, "input"),
          ports(subgraph.outputs, signature.output_names, "output")};
}

/// An array may also go by the name that the input's tensor has beneath the signature.
void rename_examples(const Entry& entry, ReadOptions& options) {
  if (!options.examples) return;
  for (NamedTensor& example : *options.examples) {
    if (std::ranges::count(entry.inputs, example.name, &Port::name) > 0) continue;
    for (const Port& port : entry.inputs) {
      if (port.tensor->name == example.name) example.name = port.name;
    }
  }
}

/// An open size has the value that the file gives it, unless the user asks for another.
DeclaredInput declare(const Port& port, size_t position, const ReadOptions& options) {
  const auto resizes = [&](const NamedTensor& example) {
    return (example.name == port.name || example.name == cat("arr_", position)) &&
           example.tensor.shape() != port.tensor->shape;
  };
  const bool reshaped =
      options.shapes.contains(port.name) || (options.examples && llvm::any_of(*options.examples, resizes));
  std::vector<DeclaredSize> sizes;
  for (const int64_t size : port.tensor->shape) sizes.push_back({size});
  for (const int64_t axis : port.tensor->open_axes) {
    const std::string name = axis == 0 ? "batch" : cat(port.name, "_", axis);
    if (reshaped || options.dims.contains(name) || options.ranges.contains(name)) sizes[axis] = {{}, name};
  }
  return {port.name, port.tensor->dtype, sizes};
}

Data bind_arguments(const Entry& entry, const std::vector<Input>& inputs, Graph& graph, Importer& importer) {
  Data arguments;
  for (const auto& [port, input] : llvm::zip(entry.inputs, inputs)) {
    importer.resized |= input.shape != to_shape(port.tensor->shape);
    if (input.constant) {
      arguments.emplace_back(importer.builder.constant(*input.constant));
      continue;
    }
    const Value argument = graph.body.add_argument({input.dtype, input.shape});
    arguments.emplace_back(argument);
    graph.input_names.push_back(input.name);
    if (is_static(input.shape) && max_elements(input.shape) <= int64_t{2} * kMaxRank && !port.tensor->is_quantized())
      importer.input_names[argument] = input.name;
  }
  return arguments;
}

std::map<std::string, Quantization> scales_of(const std::vector<Port>& ports) {
  std::map<std::string, Quantization> scales;
  for (const Port& port : ports) {
    const TensorDef& tensor = *port.tensor;
    // Converters leave a scale of 0 on integers that are plain numbers.
    if (tensor.is_quantized() && tensor.scales.size() == 1 && tensor.scales[0] != 0)
      scales[port.name] = tensor.quantization();
  }
  return scales;
}

Graph walk(const ModelDef& model, const Entry& entry, const std::vector<Input>& inputs, const ReadOptions& options,
           VariableUses& uses) {
  Graph graph;
  Importer importer(model, graph, uses);
  NamedWeights weights(options);
  importer.weights = &weights;
  importer.library = options.library.get();
  const Data arguments = bind_arguments(entry, inputs, graph, importer);
  // States come after the model's own outputs, and are added before those are known.
  for (const Port& port : entry.outputs) graph.output_names.push_back(port.name);
  graph.body.results.resize(entry.outputs.size());
  const Data outputs = importer.run(entry.subgraph, arguments);
  for (const auto& [port, output] : llvm::zip(entry.outputs, outputs)) graph.set_output(port.name, tensor_in(output));
  importer.variables.finish();
  weights.add_to(graph);
  graph.quantization = {scales_of(entry.inputs), scales_of(entry.outputs)};
  return graph;
}

}  // namespace

Model read_tflite(llvm::StringRef file, const ReadOptions& given) {
  require(given.items.empty(), "--items does not apply to TFLite, whose inputs are all tensors");
  const ModelDef model = decode_model(file);
  const SignatureDef signature = choose_signature(model, given.signature);
  require_supported_operators(model, signature.subgraph, given.library.get());
  const Entry entry = entry_of(model, signature, !given.hops.empty());
  ReadOptions options = given;
  rename_examples(entry, options);
  std::vector<DeclaredInput> declared;
  for (const Port& port : entry.inputs) declared.push_back(declare(port, declared.size(), options));
  Model read = bind_inputs(declared, options, [&](const std::vector<Input>& inputs, const std::vector<Size>& sizes) {
    VariableUses uses;
    Graph graph = walk(model, entry, inputs, options, uses);
    uses.complete = true;
    if (!uses.declared.empty()) graph = walk(model, entry, inputs, options, uses);
    graph.sizes = sizes;
    return graph;
  });
  if (model.signatures.size() > 1 && given.signature.empty()) {
    read.notes.push_back(cat("took the first subgraph; --signature chooses among ", signature_names(model)));
  }
  return read;
}

}  // namespace ingot::frontend
