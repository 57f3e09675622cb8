// What --grad adds to a model.
#pragma once

#include "ir/program.h"

namespace ingot {

struct Gradients {
  /// It takes the forward program's inputs, then the gradient of each of `of_outputs`. It gives that of each of
  /// `of_inputs`. Both are positions among the forward program's.
  Program backward;
  std::vector<size_t> of_outputs, of_inputs;
  /// The inputs that were weights, with the model's values.
  std::vector<NamedTensor> weights;

  /// Null for an ordinary input.
  const Tensor* weight_named(const std::string& input) const;
  /// For each of the backward program's constants that the forward program has too, the buffer there.
  std::map<int, int> shared_with(const Program& forward) const;
};

}  // namespace ingot
