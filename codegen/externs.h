// Calls of the user's own functions, and the copy of them that keeps the output standalone.
#pragma once

#include "codegen/code.h"
#include "codegen/emit.h"
#include "ir/extern.h"

namespace ingot {

std::string c_scalar_call(const Term& call, const std::vector<std::string>& operands);

/// A kernel of the kind `Extern`.
class ExternCall {
 public:
  /// `pointer` names a buffer.
  ExternCall(const Kernel& kernel, const Program& program, std::function<std::string(int)> pointer);

  const Extern& callee() const { return *call_.callee; }
  const Shape& indices() const { return call_.access.index; }
  const Shape& result_shape() const { return program_.buffers[kernel_.store().buffer].type.shape; }
  std::string function() const;
  std::string arguments() const;
  /// Prints the store of one element, whose row-major position is `position`, at these indices.
  void print_element(const std::string& position, const std::vector<std::string>& index, Code& code) const;
  /// Prints all of its work, for one thread.
  void print_serially(Code& code) const;

 private:
  std::string tensor(const Term& term, bool is_pointer) const;

  const Kernel& kernel_;
  const Program& program_;
  const Term& call_;
  const std::function<std::string(int)> pointer_;
};

/// NAME_ops.h, with the functions that the program and its gradient call and all that those use. Nothing if there are
/// none. It must be included after the runtime, whose namespace is `space`.
std::optional<SourceFile> user_code(const Program& program, const EmitOptions& options, const std::string& banner,
                                    const std::string& space);
inline std::string include_of(const std::optional<SourceFile>& file) {
  return file ? cat("\n#include \"", file->name, "\"\n") : "";
}

}  // namespace ingot
