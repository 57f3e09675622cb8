// From the bytes of a TFLite file to a graph.
#pragma once

#include "frontend/read_model.h"

namespace ingot::frontend {

Model read_tflite(llvm::StringRef file, const ReadOptions& options);

}  // namespace ingot::frontend
