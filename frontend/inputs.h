// Settles a model's inputs from its declarations, the user's flags and example arrays, whatever the file's format.
#pragma once

#include "frontend/read_model.h"

namespace ingot::frontend {

struct DeclaredSize {
  std::optional<int64_t> value;
  std::string name;  ///< Of a symbolic size; may be empty.
};

struct DeclaredInput {
  std::string name;
  DType dtype = DType::F32;
  std::optional<std::vector<DeclaredSize>> shape;  ///< Nothing if even the rank is open.
  /// A seed comes last. It needs no example, and is left out of a graph that draws no random numbers.
  bool is_seed = false;
};

/// The seed of a model with these ports, named unlike any of them.
DeclaredInput seed_input(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs);

struct Input {
  std::string name;
  DType dtype = DType::F32;
  Shape shape;
  std::optional<Tensor> constant;  ///< If there is one, this is no input of the graph.
  std::optional<Tensor> example;
  bool is_seed = false;
};

/// The model cannot be typed without a value that is known only at run time.
class NeedsConstant : public Error {
 public:
  NeedsConstant(const std::string& message, Names deciding) : Error(message), inputs(std::move(deciding)) {}
  Names inputs;  ///< Those that would settle it; none if it depends on data.
};

/// Makes the graph for these inputs and run-time sizes, or throws NeedsConstant.
using GraphMaker = std::function<Graph(const std::vector<Input>&, const std::vector<Size>&)>;

/// Fills in all of a model but its hash. `make_graph` is called again each time an example has to become a constant.
Model bind_inputs(const std::vector<DeclaredInput>& declared, const ReadOptions& options, const GraphMaker& make_graph);

}  // namespace ingot::frontend
