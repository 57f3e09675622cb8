// Elementwise operators of two or more operands.
#include <cmath>

#include "frontend/tflite/operator_table.h"
#include "frontend/tflite/quantized.h"

namespace ingot::frontend::tflite {
namespace {

using enum ScalarOp;

/// Both operands at one scale, with `bits` more bits.
struct Aligned {
  Array a, b;
  double scale;
};

Aligned align(const Call& call, int bits) {
  const double common = 2 * std::max(scale_of(call.input(0)), scale_of(call.input(1)));
  const auto aligned = [&](size_t k) { return rescale(steps_of(call, k) << bits, scale_of(call.input(k)) / common); };
  return {aligned(0), aligned(1), std::ldexp(common, -bits)};
}

template <class Options, ScalarOp kOp>
Results add_or_subtract(const Call& call) {
  const Fused activation = fused(call.options<Options>().activation());
  if (!call.is_quantized()) return activate(combine(kOp, call[0], call[1]), activation);
  const auto [a, b, scale] = align(call, call.output().dtype == DType::I16 ? 15 : 20);
  return store_codes(rescale(combine(kOp, a, b), scale / scale_of(call.output())), call.output(), activation);
}

}  // namespace

Operators arithmetic_operators() {
  return {{"ADD", add_or_subtract<flat::Add, Add>}, {"SUB", add_or_subtract<flat::Sub, Sub>}};
}

}  // namespace ingot::frontend::tflite
