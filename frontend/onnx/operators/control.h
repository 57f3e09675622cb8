// What If and Loop share.
#pragma once

#include "frontend/onnx/node_context.h"
#include "frontend/ops/symbols.h"

namespace ingot::frontend {

/// As a scalar. Throws unless it is one bool.
Array condition_in(const Array& x);
/// Nothing if it is known only at run time.
std::optional<bool> decided(Integers& integers, const Array& condition);
/// Whether they differ in their tensors' sizes at most.
bool same_but_for_sizes(const Data& a, const Data& b);
/// x at the start of each axis of a larger shape, with zeros after it.
Array padded_to(const Array& x, const Shape& shape);

Data onnx_loop(NodeContext& node);

}  // namespace ingot::frontend
