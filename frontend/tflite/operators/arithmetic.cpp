// Elementwise operators of two or more operands.
#include <cmath>

#include "frontend/ops/activations.h"
#include "frontend/tflite/operator_table.h"
#include "frontend/tflite/quantized.h"

namespace ingot::frontend::tflite {
namespace {

using enum ScalarOp;
using Formula = std::function<Array(const Array&, const Array&)>;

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

template <class Options, ScalarOp op>
Results add_or_subtract(const Call& call) {
  const Fused activation = fused(call.options<Options>().activation());
  if (!call.is_quantized()) return activate(combine(op, call[0], call[1]), activation);
  const auto [a, b, scale] = align(call, call.output().dtype == DType::I16 ? 15 : 20);
  return store_codes(rescale(combine(op, a, b), scale / scale_of(call.output())), call.output(), activation);
}

Results multiply(const Call& call) {
  const Fused activation = fused(call.options<flat::Mul>().activation());
  if (!call.is_quantized()) return activate(call[0] * call[1], activation);
  const double factor = scale_of(call.input(0)) * scale_of(call.input(1)) / scale_of(call.output());
  return store_codes(rescale(steps_of(call, 0) * steps_of(call, 1), factor), call.output(), activation);
}

/// Both operands are shifted as far left as they go, and the divisor's reciprocal is found by Newton's method.
Results divide(const Call& call) {
  const Fused activation = fused(call.options<flat::Div>().activation());
  if (!call.is_quantized()) return activate(call[0] / call[1], activation);
  const Multiplier factor =
      multiplier_of(scale_of(call.input(0)) / (scale_of(call.input(1)) * scale_of(call.output())));
  const Array b = steps_of(call, 1), a = where(less(b, 0), -steps_of(call, 0), steps_of(call, 0));
  const Array length = bit_length(b.map(Abs));
  const Array room = 32 - bit_length((maximum(a, ~a) << 1) + 1);
  const Array quotient = mul_high(mul_high(a << room, reciprocal(b.map(Abs), length)), factor.fraction);
  const Array shift = length + room - (factor.shift + 1);
  return store_codes(where(less(shift, 32), round_shift(quotient, maximum(shift, 0)), 0), call.output(), activation);
}

Results squared_difference(const Call& call) {
  if (!call.is_quantized()) {
    const Array difference = call[0] - call[1];
    return difference * difference;
  }
  const auto [a, b, scale] = align(call, call.output().dtype == DType::I16 ? 0 : 7);
  const Array difference = a - b;
  return store_codes(rescale(difference * difference, scale * scale / scale_of(call.output())), call.output());
}

Results add_n(const Call& call) {
  Array sum = call.is_quantized() ? steps_of(call, 0) : call[0];
  for (size_t k = 1; k < call.count(); ++k) {
    require(!call.is_quantized() || call.input(k).quantization() == call.input(0).quantization(),
            "its inputs must have one scale and one zero point");
    sum = sum + (call.is_quantized() ? steps_of(call, k) : call[k]);
  }
  return call.is_quantized() ? store_running_sum(call, sum) : sum;
}

Results prelu(const Call& call) {
  if (!call.is_quantized()) return leaky_relu(call[0], call.real(1));
  const double in = scale_of(call.input(0)), out = scale_of(call.output());
  const Array x = steps_of(call, 0), leak = rescale(x * steps_of(call, 1), in * scale_of(call.input(1)) / out);
  return store_codes(where(less(x, 0), leak, rescale(x, in / out)), call.output());
}

Operator comparison(const Formula& compare) {
  return [=](const Call& call) {
    if (!call.is_quantized()) return compare(call[0], call[1]);
    // Below, neighbouring 16-bit codes come out equal. LiteRT accepts that in a test for equality, but not of order.
    if (size_of(call.input(0).dtype) > 1 && call.op.type != "EQUAL" && call.op.type != "NOT_EQUAL") {
      const Aligned both = align(call, 15);
      return compare(both.a, both.b);
    }
    const auto real = [&](size_t k) { return rescale(steps_of(call, k) << 8, scale_of(call.input(k))); };
    return compare(real(0), real(1));
  };
}

/// It works on codes as they are.
Operator on_codes(ScalarOp op) {
  return [=](const Call& call) { return combine(op, call[0], call[1]); };
}

Operator plain(const Formula& formula) {
  return [=](const Call& call) {
    require_plain(call);
    return formula(call[0], call[1]);
  };
}

Array floor_divide(const Array& a, const Array& b) {
  return is_float(a.dtype()) ? (a / b).map(Floor) : (a - combine(Mod, a, b)) / b;
}

Array shift_right(const Array& x, const Array& count) { return x >> clip(count, 0, bit_width(x.dtype()) - 1); }

/// The old form may choose whole rows.
Results select_rows(const Call& call) {
  return where(call[0].rank() == 1 ? call[0].along(0, call[1].rank()) : call[0], call[1], call[2]);
}

}  // namespace

Operators arithmetic_operators() {
  return {
      {"ADD", add_or_subtract<flat::Add, Add>},
      {"ADD_N", add_n},
      {"ATAN2", plain(angle)},
      {"BITWISE_XOR", on_codes(Xor)},
      {"DIV", divide},
      {"EQUAL", comparison(equal)},
      {"FLOOR_DIV", plain(floor_divide)},
      {"FLOOR_MOD", plain([](const Array& a, const Array& b) { return combine(Mod, a, b); })},
      {"GREATER", comparison([](const Array& a, const Array& b) { return less(b, a); })},
      {"GREATER_EQUAL", comparison([](const Array& a, const Array& b) { return less_equal(b, a); })},
      {"LESS", comparison(less)},
      {"LESS_EQUAL", comparison(less_equal)},
      {"LOGICAL_AND", on_codes(And)},
      {"LOGICAL_OR", on_codes(Or)},
      {"MAXIMUM", on_codes(Max)},
      {"MINIMUM", on_codes(Min)},
      {"MUL", multiply},
      {"NOT_EQUAL", comparison([](const Array& a, const Array& b) { return ~equal(a, b); })},
      {"POW", plain(power)},
      {"PRELU", prelu},
      {"RIGHT_SHIFT", plain(shift_right)},
      {"SELECT", select_rows},
      {"SELECT_V2", [](const Call& call) { return where(call[0], call[1], call[2]); }},
      {"SQUARED_DIFFERENCE", squared_difference},
      {"SUB", add_or_subtract<flat::Sub, Sub>},
  };
}

}  // namespace ingot::frontend::tflite
