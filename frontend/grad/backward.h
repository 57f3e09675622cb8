// The graph of a model's gradients.
#pragma once

#include "ir/graph.h"

namespace ingot::frontend {

struct Backward {
  /// It takes the model's inputs, then the gradient of each of `outputs`. It gives the gradient of each named input.
  Graph graph;
  /// The positions of the model's outputs that have a gradient. If an output's shape depends on data, its gradient is
  /// flat, with room for the most elements.
  std::vector<size_t> outputs;
};

/// What the gradients with respect to these inputs are called: `grad_NAME`, unless an output has that name.
std::vector<std::string> gradient_names(const Graph& graph, const std::vector<std::string>& names);

/// Differentiates with respect to the named inputs. `max_trips` bounds the loops that have no bound of their own.
Backward differentiate(const Graph& graph, const std::vector<std::string>& names,
                       std::optional<int64_t> max_trips = {});

}  // namespace ingot::frontend
