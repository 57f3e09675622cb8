// Finds what real numbers the integers that a model takes and gives stand for.
#pragma once

#include "frontend/onnx/model_def.h"
#include "ir/ports.h"

namespace ingot::frontend {

/// For each input that is only ever dequantized, and each output that is quantized, with one constant scale.
PortQuantization port_quantization(const GraphDef& graph);

}  // namespace ingot::frontend
