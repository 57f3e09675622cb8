#include "frontend/onnx/port_quantization.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

namespace ingot::frontend {
namespace {

using NamedConstants = llvm::StringMap<const Tensor*>;
using Readers = std::vector<const NodeDef*>;

NamedConstants constants_of(const GraphDef& graph) {
  NamedConstants constants;
  for (const NamedTensor& weight : graph.weights) constants.try_emplace(weight.name, &weight.tensor);
  for (const NodeDef& node : graph.nodes) {
    if (node.op_type == "Constant" && node.outputs.size() == 1 && node.attributes.contains("value"))
      constants.try_emplace(node.outputs[0], std::get_if<Tensor>(&node.attributes.at("value")));
  }
  return constants;
}

llvm::StringMap<Readers> readers_of_inputs(const GraphDef& graph) {
  llvm::StringMap<Readers> readers;
  for (const std::string& name : graph.inputs) readers.try_emplace(name);
  for (const NodeDef& node : graph.nodes) {
    for (const std::string& name : node.inputs) {
      if (readers.contains(name)) readers[name].push_back(&node);
    }
  }
  return readers;
}

// From the node's input at `position` and the one after it.
std::optional<Quantization> scale_and_zero(const NamedConstants& constants, const NodeDef& node, size_t position) {
  const Tensor none;
  const bool has_zero = position + 1 < node.inputs.size() && !node.inputs[position + 1].empty();
  const Tensor* scale = position < node.inputs.size() ? constants.lookup(node.inputs[position]) : nullptr;
  const Tensor* zero = has_zero ? constants.lookup(node.inputs[position + 1]) : &none;
  if (!scale || !zero || scale->size() != 1 || zero->size() != 1 || !scale->all_finite()) return {};
  return Quantization{static_cast<float>(scale->as_double()), zero->as_int()};
}

bool is_product(const NodeDef& node) { return node.op_type == "QLinearConv" || node.op_type == "QLinearMatMul"; }

std::optional<Quantization> of_input(const NamedConstants& constants, const std::string& name, const Readers& readers) {
  std::optional<Quantization> agreed;
  for (const NodeDef& node : llvm::make_pointee_range(readers)) {
    if (node.inputs[0] != name || (node.op_type != "DequantizeLinear" && !is_product(node))) return {};
    const std::optional<Quantization> found = scale_and_zero(constants, node, 1);
    if (!found || (agreed && agreed != found)) return {};
    agreed = found;
  }
  return agreed;
}

}  // namespace

PortQuantization port_quantization(const GraphDef& graph) {
  const NamedConstants constants = constants_of(graph);
  const llvm::StringMap<Readers> readers = readers_of_inputs(graph);
  const Names outputs(graph.outputs.begin(), graph.outputs.end());
  PortQuantization ports;
  for (const std::string& name : graph.inputs) {
    if (const std::optional<Quantization> found = of_input(constants, name, readers.at(name))) {
      ports.inputs[name] = *found;
      if (outputs.contains(name)) ports.outputs[name] = *found;
    }
  }
  for (const NodeDef& node : graph.nodes) {
    if (node.op_type != "QuantizeLinear" && !is_product(node)) continue;
    if (node.outputs.empty() || !outputs.contains(node.outputs[0])) continue;
    if (const auto found = scale_and_zero(constants, node, is_product(node) ? 6 : 1))
      ports.outputs[node.outputs[0]] = *found;
  }
  return ports;
}

}  // namespace ingot::frontend
