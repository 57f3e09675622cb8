// The walk that graph passes share.
#pragma once

#include <unordered_set>

#include "ir/builder.h"

namespace ingot {

/// Gives what replaces the node's results, or nothing to keep it. What it builds goes just before the node.
using Rule = std::function<Values(Builder& b, Node& node)>;

/// Offers every node to the rule, in order and with its operands already replaced. Then removes what has lost its uses.
void rewrite(Graph& graph, const Rule& rule);

/// Replaces operands and results, in inner regions too.
void replace_uses(Region& region, const std::unordered_map<Value, Value>& replacements);

/// A node's operands, then all that its regions read or give.
Values values_read(const Node& node);

/// The nodes that neither an output nor a run-time check needs.
std::unordered_set<const Node*> dead_nodes(const Graph& graph);
void erase_nodes(Region& region, const std::unordered_set<const Node*>& nodes);

}  // namespace ingot
