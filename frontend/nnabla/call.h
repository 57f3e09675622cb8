// One use of a function: its inputs and attributes, each of which must be read.
#pragma once

#include "frontend/nnabla/model_def.h"
#include "frontend/ops/array.h"
#include "frontend/ops/integers.h"

namespace ingot::frontend::nnabla {

/// What the calls of one network share.
struct Scope {
  Scope(const NetworkDef& of, Graph& into, Names& remarks)
      : network(of), graph(into), notes(remarks), builder(into.body), integers(builder) {}

  /// A new key for random numbers. The first adds the seed to the graph's inputs, unless it is a constant.
  Array next_key();
  /// What the file says of a variable, at this batch size.
  Shape stated_shape(const std::string& variable) const;

  const NetworkDef& network;
  Graph& graph;
  Names& notes;
  Builder builder;
  Integers integers;
  IndexExpr batch;
  std::map<std::string, Value> variables;
  Names written;  ///< The variables that a function has changed.
  std::string seed_name;
  Value seed = nullptr;
  int64_t draws = 0;
};

/// An attribute that a file leaves out is zero, as it is for nnabla. `instead_of_zero` is for where nnabla then fails.
class Call {
 public:
  Call(const FunctionDef& function, Scope& scope) : function_(function), scope_(scope) {}

  int input_count() const { return static_cast<int>(function_.inputs.size()); }
  int output_count() const { return static_cast<int>(function_.outputs.size()); }
  /// As f32, in which nnabla computes.
  Array operator[](int position) { return stored(position).cast(DType::F32); }
  /// As i64.
  Array indices(int position) { return stored(position).cast(DType::I64); }
  /// In its own type. That is an integer for positions that a function gave, and for an input that is given so.
  Array stored(int position);
  std::optional<Array> optional(int position);
  Arrays inputs();
  /// Of the first output, as the file has it.
  const Ints& stated_shape() const { return scope_.network.variable(function_.outputs.at(0)).shape; }
  /// Changes an input for later functions and calls.
  void write(int position, const Array& value);

  double real(const std::string& name, double instead_of_zero = 0);
  int64_t integer(const std::string& name, int64_t instead_of_zero = 0);
  /// Throws unless it is at least 1.
  int64_t count(const std::string& name, int64_t instead_of_zero = 1);
  bool flag(const std::string& name) { return real(name) != 0; }
  Reals reals(const std::string& name);
  Ints ints(const std::string& name, const Ints& instead_of_none = {});
  /// `length` entries, none below `least`, which is also their default.
  Ints per_axis(const std::string& name, size_t length, int64_t least);
  std::string text(const std::string& name);
  /// The position in `choices` of a text, which defaults to the first. `T` is usually an enumeration.
  template <class T = int>
  T choice(const std::string& name, const Texts& choices) {
    return static_cast<T>(position_of(name, choices));
  }
  /// Of the first input.
  int axis(const std::string& name = "axis", int64_t instead_of_zero = 0) {
    return resolve_axis(integer(name, instead_of_zero), stored(0).rank());
  }
  Ints axes(const std::string& name = "axes") { return resolve_axes(ints(name), stored(0).rank()); }
  /// With the batch size for each negative size.
  Shape shape(const std::string& name = "shape");

  /// Accepts attributes that cannot change the result.
  void ignore(const Names& names) { read_attributes_.insert(names.begin(), names.end()); }

  /// Tells the user that it keeps the whole batch, although an attribute holds the size that it was saved with.
  void note_whole_batch() const;

  Scope& scope() const { return scope_; }
  Array scalar(double number, DType dtype = DType::F32) const;
  /// For random numbers that differ from all other functions'.
  Array key();
  void require_all_read() const;
  /// What the attributes that have been asked for are where a file leaves them out.
  const std::map<std::string, Attribute>& defaults() const { return defaults_; }

 private:
  const Attribute& attribute(const std::string& name);
  int position_of(const std::string& name, const Texts& choices);

  const FunctionDef& function_;
  Scope& scope_;
  std::set<int> read_inputs_;
  Names read_attributes_;
  std::map<std::string, Attribute> defaults_;
};

}  // namespace ingot::frontend::nnabla
