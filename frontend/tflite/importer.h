// Walks TFLite subgraphs, handing each operator to its function.
#pragma once

#include "frontend/ops/integers.h"
#include "frontend/read_model.h"
#include "frontend/tflite/variables.h"

namespace ingot::frontend::tflite {

/// What a TFLite tensor stands for: a value, or the name of a resource variable.
using Datum = std::variant<std::monostate, Value, std::string>;
using Data = std::vector<Datum>;

/// One run through a subgraph.
struct Frame {
  int64_t index;
  const Subgraph& subgraph;
  Data data;  ///< By tensor.
};

class Importer {
 public:
  Importer(const ModelDef& model, Graph& graph, VariableUses& uses)
      : builder(graph.body), integers(builder), variables(graph, builder, uses), model_(model) {}

  Builder builder;
  Integers integers;
  Variables variables;
  /// The model's inputs that a constant could stand in for.
  std::map<Value, std::string> input_names;
  /// Whether an input has other sizes than in the file, so that the file's other shapes no longer hold.
  bool resized = false;

  /// Appends the subgraph's operators, and gives its outputs.
  Data run(int64_t subgraph, const Data& inputs);
  Datum read(Frame& frame, int64_t tensor);
  void write(Frame& frame, int64_t tensor, const Datum& datum);
  /// Throws NeedsConstant for the inputs behind this value.
  [[noreturn]] void needs_constant(const std::string& message, Value value) const;

 private:
  void apply(Frame& frame, const OperatorDef& op);
  Datum as_declared(const Datum& datum, const TensorDef& tensor);
  std::string declare_variable(const Frame& frame, int64_t tensor);

  const ModelDef& model_;
  Ints running_;  // The subgraphs that have been entered.
};

/// Throws unless it is a tensor.
Value tensor_in(const Datum& datum);

}  // namespace ingot::frontend::tflite
