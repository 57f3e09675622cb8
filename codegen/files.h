// The parts of the output other than the kernels.
#pragma once

#include "codegen/emit.h"

namespace ingot {

/// The names that the output's files share.
class Interface {
 public:
  Interface(const Program& program, const EmitOptions& options);

  /// `int NAME_run(...)`.
  std::string signature() const;
  /// `void NAME_reset(NAME_state* state)`.
  std::string reset_signature() const;
  /// The inputs and outputs that have a parameter.
  std::vector<int> parameters() const;
  /// The parameter that holds an input or output, or the field that holds a state.
  std::string parameter(int buffer) const { return ports_.at(program_.owner(buffer)); }
  std::string parameter(const Size& size) const { return sizes_.at(size.symbol); }
  /// The outputs whose shape a call reports, each with the parameter that receives it.
  const std::map<int, std::string>& shapes() const { return shapes_; }
  std::string weight(int buffer) const { return cat(options_.name, "_weight_", weights_.at(buffer)); }
  /// NAME in capitals, and then the suffix.
  std::string constant(llvm::StringRef suffix) const;
  /// The function that is called as a kernel begins or ends.
  std::string hook(llvm::StringRef when) const;
  const EmitOptions& options() const { return options_; }
  /// The first line of every file.
  std::string banner() const;

  std::string header() const;
  std::string weight_declarations() const;
  /// They do nothing, and give way to the user's own.
  std::string default_hooks() const;
  SourceFile weight_definitions() const;
  SourceFile arena_definition() const;

 private:
  std::string describe_port(int buffer) const;
  std::string describe_size(const Size& size) const;
  std::string describe_state() const;
  std::string describe_statuses() const;
  std::string describe_hooks() const;
  std::string arena_array() const;
  std::string example() const;

  const Program& program_;
  const EmitOptions& options_;
  std::map<int, std::string> ports_, shapes_;
  std::map<std::string, std::string> sizes_;
  std::map<int, size_t> weights_;
};

/// Writes the definition of an array of constant bytes, placed as weights are.
void define_bytes(llvm::raw_ostream& out, const std::string& name, const Tensor& data, const EmitOptions& options);

/// The part of runtime-min that `source` uses, inside the namespace `space`.
std::string runtime_for(llvm::StringRef source, llvm::StringRef space);

}  // namespace ingot
