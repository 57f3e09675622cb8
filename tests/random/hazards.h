// Steps for random graphs that come close to what a pass looks for, or share memory in awkward ways.
#pragma once

#include "frontend/ops/quantize.h"
#include "tests/support/graph_grower.h"

namespace ingot {

class Hazards : public GraphGrower {
 public:
  using GraphGrower::GraphGrower;

 protected:
  bool chance(size_t one_in) { return pick(one_in) == 0; }
  /// Some earlier value of x's type, or x.
  Value peer(Value x);
  /// From 0 to `count` - 1, and known only at run time.
  IndexExpr given_below(int64_t count);

  // moves.cpp
  Value near_roll(Value x);
  Value spelled_roll(Value x);
  Value with_neighbours(Value x);
  Value assign(Value x);
  Value dense_block(Value x);
  Value through_nothing(Value x);
  Value cut_by_data(Value x);
  Value corner(Value x);

  // numbers.cpp
  Value algebra(Value x);
  Value normalized_layer(Value x);
  Value pooled_product(Value x);
  Value one_hot(Value x);
  Value quantized_layer(Value x);
  Value quantized_move(Value x);
  Value narrow_weights(Value x);
  Value byte_product(Value x);

 private:
  Value spoiled_part(Value x, int axis, int64_t start, int64_t length);
  Array layer(const Array& x, const std::function<Array(const Shape& shape, int outputs_axis)>& weights_for);
  frontend::Quantized quantize(const Array& x);
  Array quantized_weights(DType dtype, const Shape& shape, int outputs_axis);
  Tensor any_codes(DType dtype, const Shape& shape);
};

/// Mixes those steps with the plainer ones, in loops and branches, with state, empty tensors and awkward outputs.
Graph random_hazards(uint32_t seed);

}  // namespace ingot
