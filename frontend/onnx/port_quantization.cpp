#include "frontend/onnx/port_quantization.h"

#include <llvm/ADT/STLExtras.h>

namespace ingot::frontend {
namespace {

const Tensor* constant_named(const GraphDef& graph, const std::string& name) {
  for (const NamedTensor& weight : graph.weights) {
    if (weight.name == name) return &weight.tensor;
  }
  for (const NodeDef& node : graph.nodes) {
    if (node.op_type == "Constant" && node.outputs == Texts{name} && node.attributes.contains("value")) {
      return std::get_if<Tensor>(&node.attributes.at("value"));
    }
  }
  return nullptr;
}

// From the node's input at `position` and the one after it.
std::optional<Quantization> scale_and_zero(const GraphDef& graph, const NodeDef& node, size_t position) {
  const Tensor none;
  const bool has_zero = position + 1 < node.inputs.size() && !node.inputs[position + 1].empty();
  const Tensor* scale = position < node.inputs.size() ? constant_named(graph, node.inputs[position]) : nullptr;
  const Tensor* zero = has_zero ? constant_named(graph, node.inputs[position + 1]) : &none;
  if (!scale || !zero || scale->size() != 1 || zero->size() != 1 || !scale->all_finite()) return {};
  return Quantization{static_cast<float>(scale->as_double()), zero->as_int()};
}

bool is_product(const NodeDef& node) { return node.op_type == "QLinearConv" || node.op_type == "QLinearMatMul"; }

std::optional<Quantization> of_input(const GraphDef& graph, const std::string& name) {
  std::optional<Quantization> agreed;
  for (const NodeDef& node : graph.nodes) {
    if (!llvm::is_contained(node.inputs, name)) continue;
    if (node.inputs[0] != name || (node.op_type != "DequantizeLinear" && !is_product(node))) return {};
    const std::optional<Quantization> found = scale_and_zero(graph, node, 1);
    if (!found || (agreed && agreed != found)) return {};
    agreed = found;
  }
  return agreed;
}

}  // namespace

PortQuantization port_quantization(const GraphDef& graph) {
  PortQuantization ports;
  for (const std::string& name : graph.inputs) {
    if (const std::optional<Quantization> found = of_input(graph, name)) {
      ports.inputs[name] = *found;
      if (llvm::is_contained(graph.outputs, name)) ports.outputs[name] = *found;
    }
  }
  for (const NodeDef& node : graph.nodes) {
    if (node.op_type != "QuantizeLinear" && !is_product(node)) continue;
    if (node.outputs.empty() || !llvm::is_contained(graph.outputs, node.outputs[0])) continue;
    if (const auto found = scale_and_zero(graph, node, is_product(node) ? 6 : 1))
      ports.outputs[node.outputs[0]] = *found;
  }
  return ports;
}

}  // namespace ingot::frontend
