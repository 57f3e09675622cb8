// Gives a graph new symbols.
#pragma once

#include "ir/builder.h"

namespace ingot {

/// Names the value of a one-element integer tensor. The graph must not have that symbol yet.
IndexExpr define_symbol(Builder& b, const std::string& name, Value value, Interval range);
/// `wanted`, or that with a number, if the graph has such a symbol.
std::string unused_symbol(const Graph& graph, const std::string& wanted);

}  // namespace ingot
