// `Graph::input` and `Graph::output` search all names. This is for asking them of every state.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include "ir/graph.h"

namespace ingot {

class PortIndex {
 public:
  explicit PortIndex(const Graph& graph) : graph_(graph) {
    for (const auto& [name, input] : llvm::zip(graph.input_names, graph.body.arguments))
      inputs_.try_emplace(name, input.get());
    for (const auto& [name, output] : llvm::zip(graph.output_names, graph.body.results))
      outputs_.try_emplace(name, output);
  }

  /// The graph says what is wrong with a name that it lacks.
  Value input(const std::string& name) const { return inputs_.contains(name) ? inputs_.at(name) : graph_.input(name); }
  Value output(const std::string& name) const {
    return outputs_.contains(name) ? outputs_.at(name) : graph_.output(name);
  }

 private:
  const Graph& graph_;
  llvm::StringMap<Value> inputs_, outputs_;
};

}  // namespace ingot
