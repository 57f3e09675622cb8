// The IR's text in pieces that can be followed from pass to pass.
#pragma once

#include "ir/graph.h"
#include "ir/program.h"

namespace ingot {

struct Passage {
  enum class Kind : uint8_t { Other, Constant, Node, Step };
  std::string text;  ///< Whole lines, without the last newline.
  Kind kind = Kind::Other;
  std::vector<std::string> sources;  ///< The model's own nodes.
  int buffer = -1;                   ///< What a step stores.
  std::string result;                ///< That buffer's line, without its place in the arena.

  auto operator<=>(const Passage&) const = default;
};

/// As `print_graph`, but without the data of large constants, and with the numbers that `number` gives to values.
std::vector<Passage> list_graph(const Graph& graph, const std::function<size_t(Value)>& number);
/// As `print_program`, but without the steps' numbers.
std::vector<Passage> list_program(const Program& program);

/// The word by which IR text knows a node: `add`, `reshape` or `contract`, say.
std::string keyword_of(const Node& node);

}  // namespace ingot
