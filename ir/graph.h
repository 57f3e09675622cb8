// The graph level: pure SSA over a few primitives. docs/ir.md defines each.
#pragma once

#include <memory>
#include <unordered_map>

#include "ir/access.h"
#include "ir/ports.h"
#include "ir/scalar_op.h"

namespace ingot {

struct Extern;
struct Node;

struct ValueDef : Type {
  const Node* node = nullptr;  ///< Null for an input or a region's argument.
};
using Value = const ValueDef*;
using Values = std::vector<Value>;

/// Nodes in order. They may use the values and symbols of the regions around them.
struct Region {
  std::vector<std::unique_ptr<ValueDef>> arguments;
  std::vector<std::unique_ptr<Node>> nodes;
  Values results;

  Value add_argument(Type type);
};

enum class Op : uint8_t {
  Const,
  Iota,
  Symbol,
  View,
  Roll,
  Concat,
  Map,
  Reduce,
  Contract,
  Gather,
  Scatter,
  Cumulate,
  Sort,
  Extern,
  If,
  Loop
};

/// Which of the equal values that a `min` or `max` meets gets its gradient. No result depends on it. `None` is for
/// one that cancels out of all that is computed from it, as in a softmax.
enum class Ties : uint8_t { Share, First, Last, None };

/// What a node has besides operands and regions. Each primitive leaves what it does not use at the default.
struct Attributes {
  Op op = Op::Const;
  ScalarOp scalar = ScalarOp::Add;  ///< Of a map; how a reduce, scatter or cumulate combines; what a sort puts first.
  Tensor tensor;                    ///< Of a const; a view's fill.
  std::vector<Access> accesses;     ///< For the first operands of a view, reduce, contract, gather or scatter.
  Shape extents;                    ///< Of the reduced axes, of the subscripts, or a loop's trip count.
  Shape indices;                    ///< An iota's value; a roll's shifts; the sizes that an extern takes.
  std::string symbol;               ///< What a symbol or loop defines.
  Interval range;                   ///< Of a symbol.
  int axis = 0;                     ///< Of a concat or cumulate.
  bool conditional = false;         ///< A loop also ends once its first carried value is false.
  Ties ties = Ties::Share;          ///< Of a map or reduce.
  std::shared_ptr<const Extern> callee;

  bool operator==(const Attributes&) const = default;
};

struct Node : Attributes {
  Values inputs;
  std::vector<Region> regions;
  std::vector<std::unique_ptr<ValueDef>> results;
  std::vector<std::string> sources;  ///< The model's own nodes that this came from.

  Value result(size_t position = 0) const { return results[position].get(); }
  Values result_values() const;
};

struct Graph {
  Region body;  ///< Its arguments and results are the model's inputs and outputs.
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
  std::vector<Size> sizes;
  OutputLabels labels;
  PortQuantization quantization;
  PortStreams streams;
  std::vector<State> states;
  std::vector<NamedTensor> weights;  ///< The inputs that --grad has made of weights, with the model's values.

  /// By name. They throw if there is none.
  Value input(const std::string& name) const;
  Value output(const std::string& name) const;
  bool is_state_input(const std::string& name) const;
  bool is_state_output(const std::string& name) const;
  /// Adds a state whose output is its input, until `set_output` says otherwise. Its names start with `name`, and differ
  /// from those of all other ports.
  Value add_state(const std::string& name, Type type, Tensor start);
  void set_output(const std::string& name, Value value);
};

const char* name_of(Op op);
/// The node that makes `value`, if it is that primitive.
const Node* made_by(Value value, Op op);
const Node* made_by(Value value, ScalarOp op);
/// The elements of a `const`, or null.
const Tensor* constant_in(Value value);
/// How a view or a roll reads its operand.
std::optional<Access> view_access(const Node& node);
/// The symbols that a node's own types and attributes mention.
Names symbols_used(const Node& node);
/// Visits nodes in order, each before those of its regions.
void for_each_node(const Region& region, const std::function<void(const Node&)>& visit);
/// How often each value is an operand or a region's result.
std::unordered_map<Value, int> count_uses(const Graph& graph);
/// Appends the names that are not there yet.
void add_sources(std::vector<std::string>& sources, const std::vector<std::string>& more);

}  // namespace ingot
