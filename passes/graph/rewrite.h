// The walk that graph passes share.
#pragma once

#include "ir/builder.h"
#include "ir/uses.h"

namespace ingot {

/// Gives what replaces the node's results, or nothing to keep it. What it builds goes just before the node.
using Rule = std::function<Values(Builder& b, Node& node)>;

/// Offers every node to the rule, in order and with its operands already replaced. Then removes what has lost its uses.
void rewrite(Graph& graph, const Rule& rule);

/// Replaces operands and results, in inner regions too.
void replace_uses(Region& region, const std::unordered_map<Value, Value>& replacements);

}  // namespace ingot
