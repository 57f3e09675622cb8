// The outline of a decoded file, for each format.
#pragma once

#include "frontend/nnabla/model_def.h"
#include "frontend/onnx/model_def.h"
#include "frontend/outline.h"
#include "frontend/tflite/model_def.h"

namespace ingot::frontend {

std::vector<NodeOutline> outline_of(const GraphDef& graph);
std::vector<NodeOutline> outline_of(const tflite::ModelDef& model);
std::vector<NodeOutline> outline_of(const nnabla::NetworkDef& network);

}  // namespace ingot::frontend
