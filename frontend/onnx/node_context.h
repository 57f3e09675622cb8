// What an operator sees of its node. It records what was read, because anything left unread is an error.
#pragma once

#include "frontend/onnx/importer.h"

namespace ingot::frontend {

struct Operator;

class NodeContext {
 public:
  NodeContext(Importer& importer, const Scope& scope, const NodeDef& node, Data inputs, AttributeMap attributes);

  Importer& importer() const { return *importer_; }
  Builder& builder() const { return importer_->builder; }
  Integers& integers() const { return importer_->integers; }
  const Scope& scope() const { return *scope_; }
  int64_t opset() const { return scope_->opsets->at(node_->domain); }
  Array array(Value value) const { return {builder(), value}; }
  Array constant(const Tensor& tensor) const { return array(builder().constant(tensor)); }

  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const { return static_cast<int>(node_->outputs.size()); }
  bool has_input(int position) const;
  bool wants_output(int position) const { return position < output_count() && !node_->outputs[position].empty(); }

  Datum datum(int position);
  Array input(int position);
  std::optional<Array> optional_input(int position);
  /// From `first` to the last.
  Arrays inputs(int first = 0);
  Values sequence(int position);

  // Inputs that are needed at compile time. These throw NeedsConstant for run-time data.

  Tensor constant_input(int position);
  Shape shape_input(int position);
  Ints ints_input(int position);
  /// Of an input with one element.
  IndexExpr index_input(int position);
  int64_t int_input(int position);
  double real_input(int position);
  [[noreturn]] void needs_constant(int position);
  /// A list that is an attribute before opset `moved`, and an optional input from then on.
  std::optional<Ints> ints_argument(const std::string& name, int position, int64_t moved);

  // Attributes. One without a fallback is required.

  template <class T>
  std::optional<T> attribute(const std::string& name) {
    const auto found = attributes_.find(name);
    if (found == attributes_.end()) return std::nullopt;
    read_attributes_.insert(name);
    require(std::holds_alternative<T>(found->second), "attribute '", name, "' has the wrong type");
    return std::get<T>(found->second);
  }
  int64_t integer(const std::string& name, std::optional<int64_t> fallback = {});
  bool flag(const std::string& name, bool fallback = false) { return integer(name, fallback ? 1 : 0) != 0; }
  double real(const std::string& name, std::optional<double> fallback = {});
  std::string text(const std::string& name, const std::optional<std::string>& fallback = {});
  Ints ints(const std::string& name, const std::optional<Ints>& fallback = {});
  /// Counted from the front.
  int axis(int rank, std::optional<int64_t> fallback = {}) { return resolve_axis(integer("axis", fallback), rank); }
  DType dtype(const std::string& name, std::optional<DType> fallback = {});
  const GraphDef& graph(const std::string& name);
  /// The position in `choices` of a text attribute, which defaults to the first. `T` is usually an enumeration.
  template <class T = int>
  T choice(const std::string& name, const Texts& choices) {
    return static_cast<T>(position_of(name, choices));
  }
  /// Accepts an attribute that cannot change the result.
  void ignore(const std::string& name) { read_attributes_.insert(name); }

  /// Appends a subgraph, which sees the names around this node.
  Data call(const GraphDef& graph, const Data& inputs) const;
  /// What another operator, as of `opset`, gives for these inputs. It reads this node's attributes unless given its
  /// own.
  Data delegate(const Operator& other, int64_t opset, const Data& inputs,
                const std::optional<AttributeMap>& attributes = {});
  void require_all_read() const;
  /// The fallbacks that attributes have been asked for with.
  const AttributeMap& defaults() const { return defaults_; }

 private:
  template <class T>
  T attribute_or(const std::string& name, const std::optional<T>& fallback);
  size_t position_of(const std::string& name, const Texts& choices);
  void require_one_element(int position);

  Importer* importer_;
  const Scope* scope_;
  const NodeDef* node_;
  Data inputs_;
  AttributeMap attributes_, defaults_;
  std::set<int> read_inputs_;
  Names read_attributes_;
};

Data data_of(const Arrays& arrays);

}  // namespace ingot::frontend
