// The hazards of arithmetic: what is folded, reordered or quantized.
#include "tests/random/hazards.h"

namespace ingot {

using frontend::Quantized;

Value Hazards::algebra(Value x) {
  const Array own = array(x);
  switch (pick(7)) {
    case 0: return (own * one_of({1.0, -1.0, 0.0, 0.5}) + 0).value();
    case 1: return (one_of({0.0, 1.0}) - own / 4).value();
    case 2: return combine(Pow, own.map(Abs), one_of({0.5, 0.75, 1.0, 2.0})).value();
    case 3: return (own.cast(DType::F64) * 3).cast(DType::F32).value();
    case 4: return clip(own, -1, 6).value();
    case 5: return (own * own.map(Sigmoid)).value();
    default: return (own - own.sum(frontend::axis_range(0, x->rank()), false) / 1024).value();
  }
}

// A convolution or a matrix product.
frontend::Array Hazards::layer(const Array& x, const std::function<Array(const Shape&, int)>& weights_for) {
  if (x.rank() < 3 || chance(2)) return frontend::matmul(x, weights_for({x.size(-1).constant(), size()}, 1));
  const frontend::Window taps = window(x.value());
  const int64_t channels = x.size(1).constant(), groups = chance(3) ? std::max<int64_t>(channels, 1) : 1;
  const Shape shape = joined({{groups > 1 ? groups : size(), channels / groups}, sizes_of(taps)});
  return frontend::convolve(x, weights_for(shape, 0), taps, groups);
}

// The scales and shifts lie along any axis, and the layer's result may have other readers.
Value Hazards::normalized_layer(Value x) {
  Array y =
      layer(chance(3) ? array(x) * 0.25 : array(x), [&](const Shape& shape, int) { return array(weights(shape)); });
  if (chance(4)) pool_.push_back(y.value());
  const int axis = chance(2) ? axis_of(y.value()) : y.rank() > 2 ? 1 : y.rank() - 1;
  for (int64_t left = 1 + pick(3); left > 0; --left) {
    const Array numbers = array(weights({y.size(axis)})).along(axis, y.rank());
    const ScalarOp op = one_of({Add, Sub, Mul, Mul});
    y = chance(4) ? combine(op, numbers, y) : combine(op, y, numbers);
  }
  return y.value();
}

Value Hazards::pooled_product(Value x) {
  require(x->rank() > 2, "it does not fit");
  const frontend::Window point(x->rank() - 2, {1});
  const Array filters = array(weights(joined({{size(), x->shape[1]}, sizes_of(point)})));
  const Array product = frontend::convolve(array(x), filters, point, 1);
  return frontend::pool(Add, product, window(x)).value();
}

// Some of the integers are no position.
Value Hazards::one_hot(Value x) {
  const int64_t depth = one_of({3, 5, 12});
  const Array given = array(input({DType::I64, frontend::replaced(x->shape, x->rank() - 1, 1)}));
  const Array positions = given.iota(DType::I64, {depth}, axes_of({depth})[0] + (chance(4) ? 1 : 0));
  const Array table = array(weights({depth, x->shape.back()}));
  return (array(x) + frontend::matmul(equal(given, positions).cast(DType::F32), table)).value();
}

Tensor Hazards::any_codes(DType dtype, const Shape& shape) {
  const int64_t lowest = Tensor::scalar(dtype, -HUGE_VAL).as_int(), highest = Tensor::scalar(dtype, HUGE_VAL).as_int();
  Tensor codes(DType::I64, to_ints(shape));
  for (int64_t& code : codes.mutable_elements<int64_t>()) code = lowest + pick(highest - lowest + 1);
  return cast_elements(codes, dtype);
}

// A scale is a power of two, which is exact, or far from any small fraction, so that few results are near a tie.
Quantized Hazards::quantize(const Array& x) {
  const DType dtype = one_of({DType::I8, DType::I8, DType::U8, DType::U8, DType::I16});
  const Array scale = x.like(one_of({0.5, 0.0625, 0.03713, 0.11937}));
  const Array zero_point = x.with(b_.constant(chance(3) ? Tensor(dtype, {}) : any_codes(dtype, {})));
  return {store_steps(x / scale, zero_point, dtype), scale, zero_point};
}

frontend::Array Hazards::quantized_weights(DType dtype, const Shape& shape, int outputs_axis) {
  const Array codes = array(b_.constant(any_codes(dtype, shape)));
  const Shape each =
      chance(2) ? Shape{} : frontend::replaced(Shape(shape.size(), 1), outputs_axis, shape[outputs_axis]);
  const Array scale = (array(weights(each)).map(Abs) + 0.25) / (1 << bit_width(dtype));
  if (chance(2)) return Quantized{codes, scale}.real();
  return Quantized{codes, scale, array(b_.constant(any_codes(dtype, each)))}.real();
}

Value Hazards::quantized_layer(Value x) {
  const Array real = (chance(4) ? quantize_dynamically(array(x)) : quantize(array(x))).real();
  Array y = layer(real, std::bind_front(&Hazards::quantized_weights, this, chance(4) ? DType::U8 : DType::I8));
  if (chance(2)) y = y + array(weights({y.size(-1)}));
  const Quantized stored = quantize(chance(2) ? maximum(y, 0) : y);
  extras_.push_back(stored.values.value());
  return stored.real().value();
}

Value Hazards::quantized_move(Value x) {
  const Quantized before = quantize(array(x));
  const Value real = before.real().value();
  constexpr std::array<Value (Hazards::*)(Value), 7> kBetween = {
      &Hazards::transpose, &Hazards::pad,  &Hazards::concat,      &Hazards::near_roll,
      &Hazards::unary,     &Hazards::pool, &Hazards::spelled_roll};
  Array moved = array((this->*kBetween[pick(kBetween.size())])(real));
  if (chance(4)) moved = moved.reduce(Max, {axis_of(moved.value())});
  Quantized after = chance(2) ? quantize(moved) : before;
  if (after.values.value() == before.values.value())
    after.values = store_steps(moved / before.scale, before.zero_point, before.values.dtype());
  extras_.push_back(after.values.value());
  return after.real().value();
}

Value Hazards::narrow_weights(Value x) {
  using enum DType;
  return layer(array(x), std::bind_front(&Hazards::quantized_weights, this, one_of({I8, U8, I4, U4, I2}))).value();
}

Value Hazards::byte_product(Value x) {
  const Array left = quantize(array(x)).real(), right = quantize(array(peer(x))).real();
  return frontend::matmul(left, right, false, true).value();
}

}  // namespace ingot
