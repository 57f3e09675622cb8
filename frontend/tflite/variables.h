// What a model keeps between calls: resource variables, variable tensors and the insides of signal operators.
#pragma once

#include "frontend/tflite/model_def.h"
#include "ir/builder.h"

namespace ingot::frontend::tflite {

/// Which variables change, and where, is known only once the whole model has been walked. So a model with variables is
/// walked twice, and the second walk starts from what the first has learned.
struct VariableUses {
  struct Declared {
    Type type;
    Tensor start;
    bool written = false;
  };
  std::map<std::string, Declared> declared;
  std::map<const OperatorDef*, Names> written_within;  ///< By the subgraphs of a branch or loop.
  bool complete = false;
};

/// A variable that is written becomes a state, and any other a constant.
class Variables {
 public:
  Variables(Graph& graph, Builder& builder, VariableUses& uses) : graph_(graph), builder_(builder), uses_(uses) {}

  /// Does nothing if the variable is known already.
  void declare(const std::string& name, const Type& type, int64_t fill = 0);
  Value read(const std::string& name);
  void write(const std::string& name, Value value);
  Values read(const Names& names);
  /// Takes the last of the values.
  void write(const Names& names, const Values& values);

  /// What `build` writes is what the variables are after a reset.
  void initialize(const std::function<void()>& build);
  /// `build` makes the regions of `owner`, and is given the variables that it has to carry through them.
  void within(const OperatorDef& owner, const std::function<void(const Names&)>& build);
  /// Forgets what `build` writes.
  void without_effect(const std::function<void()>& build);
  /// Makes the last values the states' outputs.
  void finish();

 private:
  struct Current {
    Value value;
    std::string input, output;
  };
  Current& current(const std::string& name);

  Graph& graph_;
  Builder& builder_;
  VariableUses& uses_;
  std::map<std::string, Current> states_;
  std::vector<const OperatorDef*> owners_;
  bool initializing_ = false;
};

}  // namespace ingot::frontend::tflite
