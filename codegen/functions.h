// Each kernel is a function of its buffers and symbols, whatever runs it.
#pragma once

#include "codegen/code.h"
#include "ir/program.h"

namespace ingot {

struct Function {
  std::string result;      ///< `bool` if it can find a subscript out of range, or else `void`.
  std::string definition;  ///< From the parameters on. It is the same for kernels that can share a function.
  std::vector<int> buffers;
  Names symbols;  ///< Passed after the buffers.
};

/// What a back end adds to a function.
struct FunctionParts {
  /// Prints the statements, and gives the buffers that they use, in the order of `TermPrinter::pointer_name`.
  std::function<std::vector<int>(Code&)> print_body;
  std::function<bool(int buffer)> is_restricted;
  std::vector<std::string> last_parameters;
};

Function make_function(const Kernel& kernel, const Program& program, const FunctionParts& parts);

/// Gives `name(buffers..., symbols...` without the closing parenthesis.
std::string begin_call(const std::string& name, const Function& function,
                       const std::function<std::string(int buffer)>& pointer);

/// Whether the kernel would only copy elements onto themselves.
bool does_nothing(const Kernel& kernel, const Program& program);

/// The functions of one source file. Kernels that differ only in their buffers share one.
class FunctionTable {
 public:
  /// Adds the function if it is new, and begins a call of it.
  std::string begin_call(const Function& function, const Kernel& kernel, size_t step,
                         const std::function<std::string(int buffer)>& pointer);
  /// All that have been called, each after these specifiers.
  std::string definitions(llvm::StringRef specifiers) const;

 private:
  struct Shared : Function {
    std::string name, kind;
    std::vector<std::string> sources;
  };

  std::vector<Shared> functions_;
  std::map<std::string, size_t> known_;
};

/// A name for a function, of a prefix, a number and the model's first node in the kernel.
std::string function_name(llvm::StringRef prefix, size_t number, const Kernel& kernel);

/// Prints the statements that return `status` if `value` is out of range, and otherwise make it the symbol.
void check_and_name(Code& code, const std::string& value, const std::string& symbol, Interval range,
                    const std::string& status);
/// Prints the statements that write a shape to the array `name`, if `condition` holds.
void report_shape(Code& code, const Shape& shape, const std::string& name, const std::string& condition);

}  // namespace ingot
