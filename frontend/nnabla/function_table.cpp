#include "frontend/nnabla/function_table.h"

namespace ingot::frontend::nnabla {

const Function* find_function(const std::string& type) {
  static const Functions table = [] {
    Functions all;
    for (const auto group : {elementwise_functions, indexing_functions, layer_functions, loss_functions,
                             normalization_functions, quantized_functions, random_functions, recurrent_functions,
                             reduction_functions, sampling_functions, shape_functions, signal_functions})
      all.merge(group());
    return all;
  }();
  return table.contains(type) ? &table.at(type) : nullptr;
}

}  // namespace ingot::frontend::nnabla
