// Where the boxes of a diagram go on the page. Graphviz decides.
#pragma once

#include "ir/diagram.h"

namespace ingot {

struct Layout {
  /// In pixels from the top left corner.
  struct Place {
    int x = 0, y = 0, width = 0, height = 0;
  };

  int width = 0, height = 0;
  std::vector<Place> boxes;
  /// The x and y of each point of an arrow's Bézier curves. Arrows that reach far have none.
  std::map<std::pair<int, int>, std::vector<int>> curves;
};

/// Throws if Graphviz is not installed.
void require_graphviz();

/// The boxes have these heights. The time is linear in their number.
Layout lay_out(const Diagram& diagram, const std::vector<int>& heights);

}  // namespace ingot
