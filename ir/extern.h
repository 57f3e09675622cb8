// A function in the user's own C++, bound to one node. The compiler calls it, and knows nothing of what it computes.
#pragma once

#include "ir/graph.h"

namespace ingot {

class Builder;

/// A stretch of an operator file. Emitted code gets those that its calls need.
struct Snippet {
  std::string text;
  Names names;                     ///< It is copied if one of them is used, or if it has none.
  bool is_include = false;         ///< It must stand outside all namespaces.
  std::vector<size_t> specifiers;  ///< Where `__device__` would go, in what does not say itself where it runs.
};

struct UserSource {
  std::string file_name;
  std::string space;  ///< The namespace that keeps it apart from other files.
  std::vector<Snippet> snippets;
};

struct Extern {
  enum class Form : uint8_t {
    Scalar,    ///< Gives one element from one element of each operand, broadcast as in NumPy. It fuses.
    Element,   ///< Gives the element at a position from whole operands.
    Whole,     ///< Writes whole results.
    Grid,      ///< A CUDA kernel. The node's first three indices are its blocks, threads and bytes of shared memory.
    Launcher,  ///< A host function that is given the CUDA stream.
  };
  struct Argument {
    enum class Kind : uint8_t { Operand, Result, Absent, Index, Position, Stream, Constant, Text };
    Kind kind;
    int position = 0;         ///< Among the node's operands, results or indices.
    bool is_pointer = false;  ///< A tensor is passed without its shape.
    Tensor value;             ///< Of a constant: a number or a list. It has an index's type.
    std::string text;
  };
  Form form = Form::Scalar;
  std::string op;        ///< The operator, as the model names it.
  std::string function;  ///< Qualified.
  std::string template_arguments;
  std::string place;       ///< File and line.
  std::string attributes;  ///< As IR text.
  std::vector<Argument> arguments;
  std::shared_ptr<const UserSource> source;
  int scratch = 0;       ///< How many of the last results matter only during the call.
  int overwritten = -1;  ///< The operand whose memory the first result may have.

  /// Appends what gives the gradient of an operand, from the operands and the gradients of the results other than
  /// scratch. A scalar function's has the result's shape. Empty for an operand that has none.
  using Gradient = std::function<Value(Builder&, const Values&)>;
  std::vector<Gradient> gradients;

  /// Whether, on a GPU, it is the host that starts it.
  bool needs_host() const { return form >= Form::Grid; }
};

}  // namespace ingot
