// The graph as text, described in docs/ir.md. What is printed parses back to the same graph.
#pragma once

#include "ir/graph.h"

namespace ingot {

std::string print_graph(const Graph& graph);
/// The result is verified. Errors point into the text, under `file_name`.
Graph parse_graph(llvm::StringRef text, llvm::StringRef file_name);
const char* name_of(Ties ties);
/// A name from the model, in quotes, with everything but plain ASCII escaped.
std::string quote(llvm::StringRef name);

}  // namespace ingot
