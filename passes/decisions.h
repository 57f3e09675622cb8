// What passes tell `--explain` and `ingot report`, at the place where they decide it.
#pragma once

#include "passes/pipeline.h"

namespace ingot {

/// What stands in the way of a rewrite, as a clause for the user. Null if nothing does.
using Obstacle = const char*;

class Decisions {
 public:
  struct Decision {
    std::vector<std::string> nodes;  ///< The model's own.
    std::string text;
  };

  std::vector<Decision> made;
};

/// Notes a decision about the nodes of a kernel. `text` is called only if somebody has asked.
template <class Text>
void explain(const PipelineOptions& options, const Kernel& kernel, const Text& text) {
  if (options.decisions != nullptr) options.decisions->made.push_back({kernel.sources, text()});
}

/// `conv("first", ..., "last")`.
std::string label_of(const Kernel& kernel);
/// That of its kernel, if it has one.
std::string label_of(const Step& step);

}  // namespace ingot
