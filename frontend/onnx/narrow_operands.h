// Lets operators that do arithmetic take narrow types without knowing of them.
#pragma once

#include "frontend/onnx/importer.h"

namespace ingot::frontend {

/// Calls `apply` with the inputs widened, and narrows what it gives to the types that the node must have. Operators
/// that only move or convert elements get their inputs as they are.
Data with_wide_operands(Builder& builder, const NodeDef& node, const Data& inputs,
                        const std::function<Data(const Data&)>& apply);

}  // namespace ingot::frontend
