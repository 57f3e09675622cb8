// The weights of a model by their names, so that --grad can hand some of them to the caller.
#pragma once

#include "frontend/read_model.h"
#include "ir/builder.h"

namespace ingot::frontend {

/// Serves one graph. A named weight is an input from the start, so no operator can build its values in.
class NamedWeights {
 public:
  explicit NamedWeights(const ReadOptions& options) : grads_(options.grads) {}

  /// A constant, or the input that takes its place.
  Value value(Builder& b, const std::string& name, const Tensor& data);
  /// As `value`, but null in place of a constant.
  Value input_for(const std::string& name, const Tensor& data);
  /// Whether a --grad has this very name, rather than a pattern.
  bool is_spelled_out(const std::string& name) const;
  /// Appends those inputs to all others. Throws if a --grad names nothing.
  void add_to(Graph& graph);

 private:
  struct Taken {
    NamedTensor stored;
    std::unique_ptr<ValueDef> input;
  };

  std::vector<std::string> grads_;
  std::vector<Taken> taken_;
  Names floats_;
};

/// The inputs and weights that the --grad options name, each once and in their order.
std::vector<std::string> named_by(const std::vector<std::string>& grads, const Graph& graph);

/// For IR text, where a weight is a `const` and goes by its source.
Graph with_named_weights(Graph graph, const ReadOptions& options);

}  // namespace ingot::frontend
