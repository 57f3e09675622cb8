// Tells rounding from a fault. The last bits of a sum depend on its order, and a quantizer or a comparison that follows
// can make a whole step of them. So such values are nudged both ways, and whatever lies between the results is right.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "ir/graph.h"

namespace ingot {

/// Moves the sums, and the other inexact floats whose last bits decide a step, as the evaluator makes them.
class Nudger {
 public:
  /// Each element moves by `share` of its own magnitude, of the mean one, and of what has cancelled in a sum.
  Nudger(const Graph& graph, double share);

  Tensor nudge(Value value, const Tensor& tensor, const Bindings& symbols) const;
  /// Takes note of what the value's readers get.
  void see(Value value, const Tensor& tensor);

 private:
  /// What a sum would come to if its terms had random signs. Its error is in step with that, even if they cancel.
  double uncancelled(const Node& sum, const Bindings& symbols) const;

  double share_;
  std::unordered_set<Value> rounded_, sums_;
  std::unordered_map<Value, double> term_magnitudes_;
};

/// As `allowed_error`, but a mask such as attention's -1e9 does not set the scale, since that would excuse anything.
double allowed_beside_masks(const Tensor& expected, double tolerance);
/// `expected`, but with the masked elements of `got` that are within the tolerance of their own size.
Tensor settle_masked(const Tensor& got, const Tensor& expected, double tolerance);

/// `expected`, but with the elements of `got` that lie between its own and those of `others`, give or take `allowed`.
Tensor nearest_between(const Tensor& got, const Tensor& expected, const std::vector<Tensor>& others, double allowed);

}  // namespace ingot
