// A function in the user's own C++, bound to one node. The compiler calls it, and knows nothing of what it computes.
#pragma once

#include <memory>

#include "ir/type.h"

namespace ingot {

/// A stretch of an operator file. Emitted code gets those that its calls need.
struct Snippet {
  enum class Kind : uint8_t {
    Text,      ///< Always copied.
    Include,   ///< A line that must stand outside all namespaces.
    Function,  ///< This and the rest are copied if one of their names is used.
    Table,     ///< A constant array or object, which a GPU needs in its own memory.
    Other,
  };
  Kind kind = Kind::Text;
  std::string text;
  Names names;
  size_t specifiers = std::string::npos;  ///< Where `__device__` would go, unless it says itself where it runs.
};

struct UserSource {
  std::string file_name;
  std::vector<Snippet> snippets;
};

struct Extern {
  enum class Form : uint8_t {
    Scalar,    ///< Gives one element from one element of each operand, broadcast as in NumPy. It fuses.
    Element,   ///< Gives the element at a position from whole operands.
    Whole,     ///< Writes whole results.
    Grid,      ///< A CUDA kernel. The node's last three indices are its blocks, threads and bytes of shared memory.
    Launcher,  ///< A host function that is given the CUDA stream.
  };
  struct Argument {
    enum class Kind : uint8_t { Operand, Result, Index, Position, Stream, Literal, List };
    Kind kind;
    int position = 0;  ///< Among the node's operands, results or indices.
    std::string type;  ///< In C++, of an index or of a list's items.
    std::string text;  ///< A literal, or a list's items.
  };
  Form form = Form::Scalar;
  std::string op;        ///< The operator, as the model names it.
  std::string function;  ///< Qualified.
  std::string template_arguments;
  std::string place;       ///< File and line, for reports.
  std::string attributes;  ///< As IR text.
  std::vector<Argument> arguments;
  std::shared_ptr<const UserSource> source;
  int scratch = 0;       ///< How many of the last results matter only during the call.
  int overwritten = -1;  ///< The operand whose memory the first result may have.

  /// Appends what gives the gradient of an operand, from the operands and the gradients of the results other than
  /// scratch. A scalar function's has the result's shape. Empty for an operand that has none.
  using Gradient = std::function<const struct ValueDef*(class Builder&, const std::vector<const ValueDef*>&)>;
  std::vector<Gradient> gradients;
};

}  // namespace ingot
