// Walks TFLite subgraphs, handing each operator to its function.
#pragma once

#include <deque>

#include "frontend/ops/integers.h"
#include "frontend/read_model.h"
#include "frontend/tflite/variables.h"
#include "frontend/weights.h"

namespace ingot::frontend::tflite {

/// What a TFLite tensor stands for: a value, or the name of a resource variable.
using Datum = std::variant<std::monostate, Value, std::string>;
using Data = std::vector<Datum>;

/// Operators have no names, so each goes by its first result's. A converter lists there all that it has fused.
std::string node_name(const OperatorDef& op, const Subgraph& subgraph);

/// One run through a subgraph.
struct Frame {
  int64_t index;
  const Subgraph& subgraph;
  Data data;                      ///< By tensor.
  bool may_have_stopped = false;  ///< An operator has been passed that may end the call.
  std::set<int64_t> held;         ///< The outputs that come after one, and so keep their values between calls.
};

class Importer {
 public:
  Importer(const ModelDef& model, Graph& graph, VariableUses& uses)
      : builder(graph.body), integers(builder), variables(graph, builder, uses), model_(model) {}

  Builder builder;
  Integers integers;
  Variables variables;
  NamedWeights* weights = nullptr;
  /// The model's inputs that a constant could stand in for.
  std::map<Value, std::string> input_names;
  /// Whether an input has other sizes than in the file, so that the file's other shapes no longer hold.
  bool resized = false;
  custom::Library* library = nullptr;

  /// Appends the subgraph's operators, and gives its outputs.
  Data run(int64_t subgraph, const Data& inputs);
  Datum read(Frame& frame, int64_t tensor);
  void write(Frame& frame, int64_t tensor, const Datum& datum);
  /// Makes the tensor a variable, and gives its name.
  std::string declare_variable(const Frame& frame, int64_t tensor);
  /// As Builder's, with the variables carried through.
  Values branch(const OperatorDef& owner, Value condition, const std::function<Values()>& if_true,
                const std::function<Values()>& if_false);
  /// What `build` makes is no part of the graph, and is there only to be looked at.
  void aside(const std::function<void(Region&)>& build);
  const Subgraph& subgraph(int64_t index) const { return model_.subgraphs[index]; }
  bool in_first_subgraph() const { return running_.size() == 1; }
  /// Throws NeedsConstant for the inputs behind this value.
  [[noreturn]] void needs_constant(const std::string& message, Value value) const;

 private:
  void run_from(Frame& frame, size_t first);
  /// Gives the condition on which the call goes on, if there is one.
  Value apply(Frame& frame, const OperatorDef& op);
  Datum as_declared(const Datum& datum, const TensorDef& tensor);

  const ModelDef& model_;
  std::deque<Region> asides_;  // `integers` remembers values by their addresses.
  Ints running_;               // The subgraphs that have been entered.
};

/// Throws unless it is a tensor.
Value tensor_in(const Datum& datum);

}  // namespace ingot::frontend::tflite
