// A graph or a program as boxes and arrows.
#pragma once

#include "ir/graph.h"
#include "ir/program.h"

namespace ingot {

struct Diagram {
  /// A loop or branch has a box where it starts, and an `End` that gives its results.
  enum class Role : uint8_t { Input, Output, Constant, Work, End };

  struct Box {
    Role role = Role::Work;
    std::string title;
    std::string type;                ///< Of its result.
    std::vector<std::string> names;  ///< The model's own: of its nodes, or of the input or output.
    int kernel = -1;                 ///< Its position in `Program::kernels`.
    int group = -1;                  ///< Boxes of one group are drawn together.
  };

  std::vector<Box> boxes;                ///< Each after those that it reads.
  std::set<std::pair<int, int>> arrows;  ///< From a box to a later one.

  int add(Box box);
  /// Leaves out what would not point forward, and what starts at -1.
  void connect(int from, int to);
};

/// A box for each primitive. The nodes of a region are a group.
Diagram diagram_of(const Graph& graph);
/// A box for each kernel. Weights have none. The steps of a loop or branch are a group.
Diagram diagram_of(const Program& program);

/// In Graphviz's language.
std::string print_dot(const Diagram& diagram);
/// Each group as a cluster of the nodes `b<position>`.
std::string print_clusters(const std::map<int, std::vector<int>>& groups);

}  // namespace ingot
