#include "frontend/onnx/model_def.h"

#include <llvm/ADT/StringMap.h>

#include <array>
#include <queue>

namespace ingot::frontend {
namespace {

/// By ONNX's code. The types that Ingot has go by their names in the IR.
constexpr std::array kElementTypes = {
    "undefined",  "f32",    "u8",         "i8",  "u16", "i16",       "i32",        "i64",  "string",
    "bool",       "f16",    "f64",        "u32", "u64", "complex64", "complex128", "bf16", "f8e4m3fn",
    "f8e4m3fnuz", "f8e5m2", "f8e5m2fnuz", "u4",  "i4",  "f4e2m1",    "f8e8m0",     "u2",   "i2"};

Names names_read(const NodeDef& node) {
  Names names(node.inputs.begin(), node.inputs.end());
  for (const GraphDef* graph : subgraphs_of(node)) names.insert(graph->captures.begin(), graph->captures.end());
  names.erase("");
  return names;
}

/// For each name, the node that makes it, or nothing for inputs and weights.
llvm::StringMap<std::optional<size_t>> find_makers(const GraphDef& graph) {
  llvm::StringMap<std::optional<size_t>> makers;
  for (const std::string& name : graph.inputs) {
    require(makers.try_emplace(name).second, "two inputs are called '", name, "'");
  }
  for (const NamedTensor& weight : graph.weights) makers.try_emplace(weight.name);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string& name : graph.nodes[i].outputs) {
      require(name.empty() || makers.try_emplace(name, i).second, "node '", graph.nodes[i].name, "' defines '", name,
              "' a second time");
    }
  }
  return makers;
}

}  // namespace

const FunctionDef* ModelDef::function_for(const NodeDef& node) const {
  const auto found = functions.find({node.domain, node.op_type, node.overload});
  return found == functions.end() ? nullptr : &found->second;
}

DType dtype_from_onnx(int64_t code) {
  require(code >= 0 && code < std::ssize(kElementTypes), "the element type ", code, " is unknown");
  const std::optional<DType> dtype = dtype_named(kElementTypes[code]);
  if (!dtype) fail("the element type ", kElementTypes[code], " is not supported");
  return *dtype;
}

std::vector<const GraphDef*> subgraphs_of(const NodeDef& node) {
  std::vector<const GraphDef*> graphs;
  for (const auto& attribute : node.attributes) {
    if (const auto* graph = std::get_if<std::shared_ptr<const GraphDef>>(&attribute.second)) {
      graphs.push_back(graph->get());
    }
  }
  return graphs;
}

void sort_nodes(GraphDef& graph) {
  const auto makers = find_makers(graph);
  const size_t count = graph.nodes.size();
  std::vector<std::vector<size_t>> readers(count);
  std::vector<int> awaited(count);
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t i = 0; i < count; ++i) {
    for (const std::string& name : names_read(graph.nodes[i])) {
      if (!makers.contains(name)) graph.captures.insert(name);
      if (const std::optional<size_t> maker = makers.lookup(name)) {
        readers[*maker].push_back(i);
        ++awaited[i];
      }
    }
    if (awaited[i] == 0) ready.push(i);
  }
  for (const std::string& name : graph.outputs) {
    if (!makers.contains(name)) graph.captures.insert(name);
  }

  std::vector<NodeDef> sorted;
  while (!ready.empty()) {
    const size_t next = ready.top();
    ready.pop();
    sorted.push_back(std::move(graph.nodes[next]));
    for (const size_t reader : readers[next]) {
      if (--awaited[reader] == 0) ready.push(reader);
    }
  }
  for (size_t i = 0; i < count; ++i) {
    require(awaited[i] == 0, "node '", graph.nodes[i].name, "' depends on a cycle of nodes");
  }
  graph.nodes = std::move(sorted);
}

}  // namespace ingot::frontend
