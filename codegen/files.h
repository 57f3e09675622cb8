// The parts of the output other than the kernels.
#pragma once

#include "codegen/emit.h"

namespace ingot {

/// The names that the output's files share.
class Interface {
 public:
  Interface(const Program& program, const EmitOptions& options);

  /// Those of NAME_run and, if there is one, NAME_backward.
  std::vector<const Interface*> functions() const;
  /// This, and for a list of targets those of the later paths.
  std::vector<const Interface*> paths() const;
  const Program& program() const { return program_; }
  /// The numbers of a function's steps and kernels follow those of the function before it.
  size_t first_step() const { return first_step_; }
  size_t first_kernel() const { return first_kernel_; }
  bool has_wide_indices() const;
  /// For all functions and paths together.
  int64_t arena_bytes() const;
  int64_t weight_bytes() const;

  /// `int NAME_run(...)`.
  std::string signature() const;
  /// `void NAME_reset(NAME_state* state)`.
  std::string reset_signature() const;
  /// `const char* NAME_path(void)`, for a list of targets.
  std::string path_signature() const;
  /// `cudaError_t NAME_init(...)`, for a GPU.
  std::string init_signature() const;
  /// The inputs and outputs that have a parameter.
  std::vector<int> parameters() const;
  /// The parameter that holds an input or output, or the field that holds a state.
  std::string parameter(int buffer) const { return ports_.at(program_.owner(buffer)); }
  /// `const float*`, say.
  std::string parameter_type(int buffer) const;
  std::string parameter(const Size& size) const { return sizes_.at(size.symbol); }
  /// The outputs whose shape a call reports, each with the parameter that receives it.
  const std::map<int, std::string>& shapes() const { return shapes_; }
  /// An expression for the first byte of a weight.
  std::string weight(int buffer) const { return place_of(stored_->at(weights_.at(buffer))); }
  /// With external weights, what a function's parameters start with.
  std::string weights_parameter() const;
  /// The same for a call's arguments.
  const char* weights_argument() const { return options_.external_weights ? "loaded, " : ""; }
  /// On the host, all of a GPU's weights.
  std::string all_weights() const { return place_of({options_.name + "_weights", 0}); }
  /// A GPU's weights are one array, so that one copy uploads them.
  int64_t weight_offset(int buffer) const { return stored_->at(weights_.at(buffer)).offset; }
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
  /// NAME_weights.cpp. With external weights it has NAME_load in their place.
  SourceFile weight_definitions() const;
  SourceFile weights_file() const;
  SourceFile arena_definition() const;

 private:
  struct Stored {
    std::string name;
    int64_t offset;
    Tensor data;
  };

  /// For NAME_backward.
  Interface(const Interface& forward, const Gradients& gradients);
  /// For a later path.
  Interface(const Interface& before, const Path& path);
  void name_all(const Gradients* gradients);
  void name_output(int buffer, const std::string& name);
  size_t store(const Tensor& weight);
  int64_t stored_bytes() const;
  /// Each tensor with its offset.
  std::vector<std::pair<int64_t, Tensor>> stored_parts() const;
  std::string place_of(const Stored& weight) const;
  std::string load_signature() const;
  std::string load_definition() const;
  std::string file_declaration() const;
  std::string describe_load() const;
  std::string example_of_load() const;
  /// The inputs that are weights.
  std::vector<int> trained() const;
  bool is_trained(int input) const;
  std::set<int> owners_of_outputs() const;
  const Tensor& start_of(int trained) const;
  std::string start_signature() const;
  std::function<void(llvm::raw_ostream&)> start_definition() const;
  std::string describe_gradients() const;
  std::string example_of_start() const;
  std::string example_of_backward() const;
  std::string describe_port(int buffer) const;
  std::string describe_size(const Size& size) const;
  std::string describe_state() const;
  std::string describe_statuses() const;
  std::string describe_hooks() const;
  std::string describe_paths() const;
  std::string arena_array() const;
  std::string example() const;
  std::string describe_build() const;
  std::string describe_cuda_build() const;
  std::string describe_model() const;
  /// A function of the model, with what a GPU adds to its parameters.
  std::string declare(const char* result, const char* suffix, const std::string& parameters) const;

  const Program& program_;
  const std::set<int> written_ = owners_of_outputs();
  const EmitOptions& options_;
  std::map<int, std::string> ports_, shapes_;
  std::map<std::string, std::string> sizes_;
  // Positions in `stored_`, which all functions share. External weights also hold where trained inputs start.
  std::map<int, size_t> weights_;
  std::shared_ptr<std::vector<Stored>> stored_ = std::make_shared<std::vector<Stored>>();
  std::map<std::pair<DType, llvm::StringRef>, size_t> of_earlier_paths_;  // Positions there, by their contents.
  const char* function_ = "run";
  size_t first_step_ = 0, first_kernel_ = 0;
  std::unique_ptr<const Interface> backward_;
  std::vector<std::unique_ptr<const Interface>> later_paths_;
};

/// Writes the definition of an array of constant bytes, placed as weights are.
void define_bytes(llvm::raw_ostream& out, const std::string& name, const Tensor& data, const EmitOptions& options);

/// Adds the names and numbers in some source, but for those in `//` comments.
void collect_words(llvm::StringRef source, std::set<llvm::StringRef>& words);

/// The names that some source defines or undefines as macros.
Names macros_changed(llvm::StringRef text);

/// The macros and includes that the runtime starts with, for the code of this target.
std::string runtime_preamble(const Target& target, bool wide_indices);
/// The part of runtime-min that `source` uses, inside the namespace `space`.
std::string runtime_for(llvm::StringRef source, llvm::StringRef space);
/// The same for a GPU, with what must come before it.
std::string cuda_runtime_for(llvm::StringRef source, llvm::StringRef space, bool wide_indices);

/// `emit_cpp` for a GPU.
std::vector<SourceFile> emit_cuda(const Program& program, const EmitOptions& options);

}  // namespace ingot
