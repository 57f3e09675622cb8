// Finds the decomposition of each function.
#pragma once

#include "frontend/nnabla/call.h"

namespace ingot::frontend::nnabla {

/// One array or several. A network may take fewer than there are.
struct Results : Arrays {
  // NOLINTBEGIN(google-explicit-constructor): a function returns whichever it has.
  Results(const Array& one) : Arrays{one} {}
  Results(const Arrays& several) : Arrays(several) {}
  // NOLINTEND(google-explicit-constructor)
};

using Function = std::function<Results(Call&)>;
/// By type.
using Functions = std::map<std::string, Function>;

// One for each file in functions/.
Functions elementwise_functions();
Functions indexing_functions();
Functions layer_functions();
Functions loss_functions();
Functions normalization_functions();
Functions quantized_functions();
Functions random_functions();
Functions recurrent_functions();
Functions reduction_functions();
Functions sampling_functions();
Functions shape_functions();
Functions signal_functions();

/// Null if it is not supported.
const Function* find_function(const std::string& type);

}  // namespace ingot::frontend::nnabla
