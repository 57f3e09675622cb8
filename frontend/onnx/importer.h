// Walks ONNX graphs, handing each node to its operator.
#pragma once

#include "frontend/onnx/decode.h"
#include "frontend/ops/array.h"
#include "frontend/ops/integers.h"
#include "frontend/weights.h"

namespace ingot::frontend {

/// A sequence whose length is known only at run time. Its items are alike, and lie along the first axis of one tensor.
struct Stack {
  Value items;
};

/// What an ONNX name stands for. Sequences and optionals exist only at compile time: a sequence is its tensors, and an
/// optional is its content or nothing.
using Datum = std::variant<std::monostate, Value, Values, Stack>;
using Data = std::vector<Datum>;

/// Throws unless it is a tensor.
Value tensor_in(const Datum& datum, const std::string& what);
/// The tensors in some data, those in sequences included.
Values tensors_in(const Data& data);
/// The data, holding these tensors instead of its own.
Data refill(Data data, const Values& tensors);

/// The names of one graph or function body.
struct Scope {
  const Scope* outer = nullptr;
  const Opsets* opsets = nullptr;
  const AttributeMap* parameters = nullptr;  ///< Of the function call that this is in.
  std::string prefix;                        ///< Tells the nodes of one call from those of another.
  std::map<std::string, Datum> names;

  Scope inner() const { return {this, opsets, parameters, prefix}; }
  const Datum& find(const std::string& name) const;
};

class Importer {
 public:
  Importer(const ModelDef& model, Region& region)
      : builder(region), integers(builder), model_(&model), region_(&region) {}

  Builder builder;
  Integers integers;
  /// The model's inputs that a constant could stand in for.
  std::map<Value, std::string> input_names;
  std::vector<Size> sizes;
  std::optional<int64_t> max_trips;
  NamedWeights* weights = nullptr;
  custom::Library* library = nullptr;
  /// Whether all inputs have the fixed shapes that the file states, so that its other shapes hold too.
  bool as_stated = false;
  /// Of the tensors that stand in for strings or maps.
  std::map<Value, Labels> labels;
  /// For each mask that has selected something, the positions where it holds, and the region that has them.
  std::map<Value, std::pair<Value, const Region*>> selections;
  /// The seed, once it is known or has been asked for, and the number of nodes that have drawn from it.
  Value seed_value = nullptr;
  int64_t draws = 0;

  const ModelDef& model() const { return *model_; }
  /// Unless it is a constant, the first call adds it to the model's inputs.
  Value seed();
  /// Appends the graph's nodes, and gives its outputs.
  Data import_graph(const GraphDef& graph, const Data& inputs, Scope scope);
  /// The integer inputs that these symbols are plain arithmetic on. Any other symbol is a run-time size, or counts
  /// data.
  Names inputs_deciding(const Names& symbols) const;
  /// Throws NeedsConstant for the inputs behind these values and symbols.
  [[noreturn]] void needs_constant(const std::string& message, const Values& values, const Names& symbols = {}) const;
  /// As `needs_constant`, but floats that a condition depends on are data, however few.
  [[noreturn]] void needs_decided(const std::string& message, Value condition) const;

 private:
  void import_node(const NodeDef& node, Scope& scope);
  Data apply(const NodeDef& node, const Data& inputs, const Scope& scope);
  /// Adds to `defaults` those of attributes that the operator has asked for.
  Data apply_own(const NodeDef& node, const Data& inputs, const Scope& scope, AttributeMap& defaults);
  Data call(const FunctionDef& function, const NodeDef& node, Data inputs, const Scope& scope);

  const ModelDef* model_;
  Region* region_;
};

Model import_onnx(const ModelDef& model, const ReadOptions& options);

}  // namespace ingot::frontend
