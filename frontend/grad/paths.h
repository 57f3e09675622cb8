// Where gradients flow in a graph.
#pragma once

#include <unordered_set>

#include "ir/graph.h"

namespace ingot::frontend {

using ValueSet = std::unordered_set<Value>;

/// The floats that change smoothly with the sources, and the sources themselves.
ValueSet varying_with(const Graph& graph, ValueSet sources);

/// Whether some output has a gradient with respect to this input.
bool has_gradient(const Graph& graph, const std::string& input);
/// Throws otherwise, naming the node that is in the way.
void require_gradient(const Graph& graph, const std::string& input);

/// The values that are needed only for one side of one select.
ValueSet selected_values(const Graph& graph);

}  // namespace ingot::frontend
