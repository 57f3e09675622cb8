#include "frontend/outline_of.h"

#include <llvm/ADT/STLExtras.h>

#include "frontend/tflite/importer.h"

namespace ingot::frontend {

std::vector<NodeOutline> outline_of(const GraphDef& graph) {
  std::vector<NodeOutline> nodes;
  for (const NodeDef& node : graph.nodes) {
    nodes.push_back({node.name, node.op_type, node.inputs, node.outputs});
    for (const GraphDef* inner : subgraphs_of(node)) llvm::append_range(nodes, outline_of(*inner));
  }
  return nodes;
}

std::vector<NodeOutline> outline_of(const tflite::ModelDef& model) {
  std::vector<NodeOutline> nodes;
  for (const tflite::Subgraph& subgraph : model.subgraphs) {
    const auto names = [&](const Ints& tensors) {
      std::vector<std::string> all;
      for (const int64_t tensor : tensors) all.push_back(tensor < 0 ? "" : subgraph.tensors[tensor].name);
      return all;
    };
    for (const tflite::OperatorDef& op : subgraph.operators)
      nodes.push_back({tflite::node_name(op, subgraph), op.type, names(op.inputs), names(op.outputs)});
  }
  return nodes;
}

std::vector<NodeOutline> outline_of(const nnabla::NetworkDef& network) {
  std::vector<NodeOutline> nodes;
  for (const nnabla::FunctionDef& function : network.functions)
    nodes.push_back({function.name, function.type, function.inputs, function.outputs});
  return nodes;
}

}  // namespace ingot::frontend
