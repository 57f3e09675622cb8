// Finds the function of each operator.
#pragma once

#include "frontend/tflite/call.h"

namespace ingot::frontend::tflite {

using Operator = std::function<Results(const Call&)>;
/// By name.
using Operators = std::map<std::string, Operator>;

// One for each file in operators/.
Operators activation_operators();
Operators arithmetic_operators();
Operators control_operators();
Operators fourier_operators();
Operators indexing_operators();
Operators layer_operators();
Operators recurrent_operators();
Operators reduction_operators();
Operators resize_operators();
Operators shape_operators();
Operators softmax_operators();

// The custom operators that come with TFLite Micro.
Operators compression_operators();
Operators detection_operators();
Operators signal_operators();
Operators stream_operators();

/// Null if it is not supported.
const Operator* find_operator(const OperatorDef& op);
/// Names all that are not, in this subgraph and those that it runs.
void require_supported_operators(const ModelDef& model, int64_t subgraph, const custom::Library* library);

}  // namespace ingot::frontend::tflite
