#include "passes/decisions.h"

#include "ir/text.h"

namespace ingot {

std::string label_of(const Kernel& kernel) {
  const std::vector<std::string>& nodes = kernel.sources;
  return cat(name_of(kernel.kind), "(",
             nodes.size() > 2 ? cat(quote(nodes.front()), ", ..., ", quote(nodes.back())) : join(nodes, ", ", quote),
             ")");
}

std::string label_of(const Step& step) { return step.has_kernel() ? label_of(step.kernel) : "a loop or branch"; }

}  // namespace ingot
