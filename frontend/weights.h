// The weights of a model by their names, so that --grad can hand some of them to the caller.
#pragma once

#include "frontend/read_model.h"
#include "ir/builder.h"

namespace ingot::frontend {

/// A pattern has matched weights that cannot be trained. It is no Error, so that only `read_trainable` catches it.
struct Untrainable : std::exception {
  explicit Untrainable(Names names) : weights(std::move(names)) {}
  Names weights;
};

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
  /// The name of the weight that this input stands for, if only a pattern has asked for it.
  std::optional<std::string> match_of(Value value) const;
  /// Throws Untrainable if such names are among those that must be known at compile time.
  void refuse_settings(const Names& needed) const;
  /// Appends those inputs to all others, once the graph is complete. Throws if a --grad names nothing.
  void add_to(Graph& graph);

 private:
  struct Taken {
    NamedTensor stored;
    std::unique_ptr<ValueDef> input;
  };

  void refuse_idle_matches(const Graph& graph) const;

  std::vector<std::string> grads_;
  std::vector<Taken> taken_;
  Names floats_;
};

/// Calls `read`, and again without the weights that turn out to be Untrainable.
Model read_trainable(ReadOptions options, const std::function<Model(const ReadOptions&)>& read);

/// The inputs and weights that the --grad options name, each once and in their order.
std::vector<std::string> named_by(const std::vector<std::string>& grads, const Graph& graph);

/// For IR text, where a weight is a `const` and goes by its source.
Graph with_named_weights(Graph graph, const ReadOptions& options);

}  // namespace ingot::frontend
