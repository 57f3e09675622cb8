// An output may have the name of an input, and yet another scale or none. It then has a key of its own in
// `PortQuantization`, where the scale 0 stands for none.
#pragma once

#include <algorithm>
#include <optional>

#include "ir/graph.h"

namespace ingot {

inline std::string own_key(const std::string& output) { return '\0' + output; }

inline std::optional<Quantization> quantization_of(const PortQuantization& all, const std::string& name,
                                                   bool is_output) {
  const auto found = all.find(is_output && all.contains(own_key(name)) ? own_key(name) : name);
  return found == all.end() || found->second.scale == 0 ? std::nullopt : std::optional(found->second);
}

/// The inputs come first.
inline void set_quantization(Graph& graph, const std::string& name, bool is_output, std::optional<Quantization> given) {
  if (given == quantization_of(graph.quantization, name, is_output)) return;
  const bool shared = is_output && std::ranges::count(graph.input_names, name) > 0;
  graph.quantization[shared ? own_key(name) : name] = given.value_or(Quantization{.scale = 0});
}

}  // namespace ingot
