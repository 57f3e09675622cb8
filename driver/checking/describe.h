// What `verify` says of a check, in the model's own names.
#pragma once

#include "driver/checking/bisect.h"
#include "frontend/outline.h"

namespace ingot {

/// One output's line.
std::string describe_output(const std::string& name, const Comparison& comparison, bool passes);
/// `"name", from node "node" (Op)`, or as much of that as is known.
std::string describe_tensor(Value value, const Graph& graph, const std::vector<NodeOutline>& outline);
/// `outline` is asked for only if a tensor diverges.
std::string describe_verdict(const Verdict& verdict, const Subject& subject,
                             const std::function<std::vector<NodeOutline>()>& outline);
std::string describe_culprit(const Culprit& culprit);

}  // namespace ingot
