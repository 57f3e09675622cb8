// The start of an operator's file, made from a node.
#pragma once

#include "frontend/custom/use.h"

namespace ingot::frontend::custom {

constexpr const char* kStubOpening = "#include <ingot/op.h>\n\nusing namespace ingot;\n";

/// A function that fits the node, and lacks only its body.
std::string write_stub(const Use& use, bool is_built_in, bool results_are_guessed);

}  // namespace ingot::frontend::custom
