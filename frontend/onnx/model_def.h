// An ONNX file as plain structures, so that one source file alone depends on Protocol Buffers.
#pragma once

#include <variant>

#include "frontend/inputs.h"
#include "frontend/onnx_data.h"

namespace ingot::frontend {

struct GraphDef;
using Reals = std::vector<double>;
using Texts = std::vector<std::string>;

/// Stands for an attribute of the function call that the node is in.
struct Parameter {
  std::string name;
};

/// The first alternative is any kind that no operator looks into.
using Attribute = std::variant<std::monostate, int64_t, double, std::string, Tensor, Ints, Reals, Texts,
                               std::shared_ptr<const GraphDef>, Parameter>;
using AttributeMap = std::map<std::string, Attribute>;
/// Versions by domain. `ai.onnx` is the empty domain throughout.
using Opsets = std::map<std::string, int64_t>;

struct NodeDef {
  std::string name;  ///< Made up if the file gives none.
  std::string domain;
  std::string op_type;
  std::string overload;
  Texts inputs;  ///< An empty name leaves out an optional input or output.
  Texts outputs;
  AttributeMap attributes;
};

struct GraphDef {
  Texts inputs;  ///< Without those that a weight fills.
  Texts outputs;
  std::vector<NamedTensor> weights;
  std::map<std::string, Texts> strings;  ///< Of the weights that hold strings, whose tensors are positions in these.
  std::vector<NodeDef> nodes;            ///< Each after those that it reads.
  Names captures;                        ///< What it reads of the graphs around it.
};

struct FunctionDef {
  GraphDef body;
  Opsets opsets;
  Names parameters;
  AttributeMap defaults;
};

struct ModelDef {
  GraphDef graph;
  std::vector<DeclaredInput> inputs;  ///< For a sequence or optional, what each of its tensors is.
  std::vector<OnnxPort> input_ports;
  std::vector<OnnxPort> output_ports;
  /// The fixed types that the file gives values of its main graph. Only custom operators are held to them.
  std::map<std::string, Type> stated_types;
  Opsets opsets;
  std::map<std::tuple<std::string, std::string, std::string>, FunctionDef> functions;  ///< By domain, name, overload.
  /// The first tensor or input that could not be read. It is reported only once all operators are known to be
  /// supported.
  std::string fault;

  const FunctionDef* function_for(const NodeDef& node) const;
};

/// Throws for a type that Ingot does not have.
DType dtype_from_onnx(int64_t code);
std::vector<const GraphDef*> subgraphs_of(const NodeDef& node);
/// Orders the nodes, moving as few as it can, and finds the captures. Throws on a cycle or a name defined twice.
void sort_nodes(GraphDef& graph);

}  // namespace ingot::frontend
