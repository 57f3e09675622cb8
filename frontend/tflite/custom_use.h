// A TFLite operator as a use of what --ops defines.
#pragma once

#include "frontend/custom/library.h"
#include "frontend/tflite/operator_table.h"

namespace ingot::frontend::tflite {

/// `built_in` may be null.
Results apply_custom(const Call& call, const Operator* built_in, custom::Library& library);

}  // namespace ingot::frontend::tflite
