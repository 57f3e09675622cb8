// What happened to each of a model's nodes, read off the history.
#pragma once

#include "driver/inspecting/history.h"

namespace ingot {

struct Event {
  size_t snapshot;
  std::string text;
  bool is_decision = false;          ///< The text is the pass's own.
  std::vector<const Passage*> made;  ///< What is new under the node's name.
};

using Story = std::vector<Event>;

/// One for each of the nodes, in their order.
std::vector<Story> stories_of(const History& history, const std::vector<std::string>& nodes);

}  // namespace ingot
