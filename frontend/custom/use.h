// One node, as a custom operator sees it, whatever the model's format.
#pragma once

#include "ir/operator_text.h"

namespace ingot::frontend::custom {

struct Use : OperatorCall {
  std::string op;  ///< With its domain, if it has one.
  size_t outputs = 1;
  std::vector<Type> results;  ///< Empty unless the model or another definition has settled them.
  bool is_dumped = false;     ///< It comes from IR text, where tables are operands.

  /// Adds what a definition may ask for but need not.
  void offer(const std::string& name, const Setting& setting) {
    if (attributes.emplace(name, setting).second) optional.insert(name);
  }
  /// An attribute that is stated, but at its default, need not be asked for either.
  void offer_default(const std::string& name, const Setting& usual) {
    if (attributes.emplace(name, usual).first->second == usual) optional.insert(name);
  }
};

class Library;

struct Definition {
  enum class Kind : uint8_t { Graph, Scalar, Tensors };
  Kind kind = Kind::Graph;
  std::string op;
  std::string name;   ///< Of a function.
  std::string place;  ///< File and line.
  Names targets;      ///< Empty for all.
  bool has_condition = false;
  int gradient_of = -1;  ///< If set, it gives not the operator, but the gradient of that input.
  /// Throws if it does not fit the node.
  std::function<Values(Builder&, const Use&, Library&)> apply;

  std::string describe() const { return cat(name, " (", place, ")"); }
};

Setting number(int64_t value);
Setting real_number(double value);
Setting reals(const std::vector<double>& values);
/// As IR text has it.
std::string print_setting(const Setting& setting);
std::vector<Type> types_of(const Values& values);

}  // namespace ingot::frontend::custom
