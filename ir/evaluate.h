// The meaning of a graph, computed directly: for constant folding, and as the reference for emitted code.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Throws an Error where emitted code would return an error status.
std::vector<Tensor> evaluate(const Graph& graph, const std::vector<Tensor>& inputs);

/// Computes, on demand and once, the values that depend on no input. The nodes must outlive it.
class Constants {
 public:
  bool is_constant(Value value);
  /// Nothing if the value is known only at run time.
  std::optional<Tensor> value_of(Value value);
  /// Nor if it is past a limit, which `value_of` would refuse. For passes, which can leave it to run time.
  std::optional<Tensor> affordable_value_of(Value value);

 private:
  std::unordered_map<Value, bool> constant_;
  std::unordered_map<Value, Tensor> values_;
};

/// x read through `access` at every position of `shape`, which the access knows as `axes_of(shape)`.
Tensor evaluate_view(const Tensor& x, const Ints& shape, const Access& access, const Tensor& fill);

}  // namespace ingot
