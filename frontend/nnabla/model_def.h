// An nnabla model as its files state it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/tensor.h"

namespace ingot::frontend::nnabla {

using Texts = std::vector<std::string>;
using Reals = std::vector<double>;

/// A text, or else any number of numbers.
struct Attribute {
  std::string text;
  Reals numbers;
  bool is_real = false;  ///< The numbers are floats, even if they happen to be whole.
};

struct FunctionDef {
  std::string name, type;
  Texts inputs, outputs;
  Texts repeats;  ///< The blocks that it is in, outermost first.
  Texts groups;   ///< The fields that hold its attributes, such as `relu_param`.
  /// A file leaves out what is zero, false or empty.
  std::map<std::string, Attribute> attributes;
};

/// How nnabla makes up a variable's elements. The type is empty if it does not.
struct Filler {
  std::string type;
  double multiplier = 0;
};

struct VariableDef {
  Ints shape;  ///< A size below 1 is the batch size.
  bool is_parameter = false;
  Texts repeats;
  Filler filler;
  size_t position = 0;  ///< In the file.
};

struct NetworkDef {
  std::string name;
  int64_t batch_size = 0;
  std::map<std::string, int64_t> repeats;  ///< How often each block runs.
  std::map<std::string, VariableDef> variables;
  std::vector<FunctionDef> functions;

  /// Throws if there is none.
  const VariableDef& variable(const std::string& wanted) const {
    require(variables.contains(wanted), "network '", name, "' has no variable '", wanted, "'");
    return variables.at(wanted);
  }
};

using Generators = std::map<std::string, Filler>;

struct ExecutorDef {
  std::string name, network;
  Texts inputs, outputs;
  Texts data_names;  ///< For each input, its column in a data set.
  Generators generators;
  int64_t evaluations = 0;
  bool back_propagates = false;
};

using Parameters = std::map<std::string, Tensor>;

struct ModelDef {
  std::vector<NetworkDef> networks;
  std::vector<ExecutorDef> executors;
  std::map<std::string, Generators> training_generators;  ///< By network.
  Parameters parameters;                                  ///< By `parameter_key`.
};

/// nnabla takes a parameter's name as a path, in which empty parts count for nothing.
std::string parameter_key(llvm::StringRef name);

}  // namespace ingot::frontend::nnabla
