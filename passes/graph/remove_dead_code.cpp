#include "passes/graph/rewrite.h"

namespace ingot {

void remove_dead_code(Graph& graph) { erase_nodes(graph.body, dead_nodes(graph)); }

}  // namespace ingot
