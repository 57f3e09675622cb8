// The operators that ONNX Runtime's quantizer and optimizers write, in the domain com.microsoft.
#pragma once

#include "frontend/onnx/operator_table.h"

namespace ingot::frontend {

Operators microsoft_attention_operators();
Operators microsoft_fused_operators();
Operators microsoft_quantized_operators();
/// Those that it puts in ai.onnx, where they have no schema.
Operators microsoft_unofficial_operators();

/// Calls `apply` with the channels as axis 1, having moved them there if they are last, and moves them back.
Array with_channels_first(const Array& x, bool channels_last, const std::function<Array(const Array&)>& apply);
/// x plus an optional input, which must broadcast to its shape.
Array plus_input(NodeContext& node, const Array& x, int position);
/// Accepts an attribute of a variant that is not supported, as long as it is off.
void require_off(NodeContext& node, const std::string& name);
/// ONNX's LSTM, but that it quantizes what it multiplies by the weights.
Arrays quantizing_lstm(NodeContext& node);

}  // namespace ingot::frontend
