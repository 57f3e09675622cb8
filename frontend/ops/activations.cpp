#include "frontend/ops/activations.h"

#include <cmath>
#include <numbers>

namespace ingot::frontend {

Array relu(const Array& x) { return clip_below(x, 0); }

Array leaky_relu(const Array& x, const Operand& slope) { return where(less_equal(x, 0), x * slope, x); }

Array thresholded_relu(const Array& x, double threshold) { return where(less_equal(x, threshold), 0, x); }

Array elu(const Array& x, double alpha) { return where(less_equal(x, 0), x.map(ScalarOp::Expm1) * alpha, x); }

Array hard_sigmoid(const Array& x, double slope, double offset) { return clip(x * slope + offset, 0, 1); }

// The exponent is never positive, so nothing overflows. Unlike `relu`, `maximum` has the slope of 1/2 that is right at
// 0.
Array softplus(const Array& x) {
  return maximum(x, 0) + (-x.map(ScalarOp::Abs)).map(ScalarOp::Exp).map(ScalarOp::Log1p);
}

Array softsign(const Array& x) { return x / (x.map(ScalarOp::Abs) + 1); }

Array gelu(const Array& x) { return (x * 0.5) * ((x * std::sqrt(0.5)).map(ScalarOp::Erf) + 1); }

Array gelu_by_tanh(const Array& x) {
  const Array inner = (x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi);
  return (x * 0.5) * (inner.map(ScalarOp::Tanh) + 1);
}

Array mish(const Array& x) { return x * softplus(x).map(ScalarOp::Tanh); }

// Rounding keeps zeros and NaN as they are, and has no gradient.
Array sign(const Array& x) {
  return where(less(0, x), 1, where(less(x, 0), -1, is_float(x.dtype()) ? x.map(ScalarOp::Round) : x));
}

Array round_away(const Array& x) {
  // With a whole half, the number just below a half would round up.
  const double half = x.dtype() == DType::F64 ? std::nextafter(0.5, 0.0) : std::nextafter(0.5F, 0.0F);
  const Array size = (x.map(ScalarOp::Abs) + half).map(ScalarOp::Floor);
  return where(less(x, 0), -size, size);
}

Array angle(const Array& y, const Array& x) {
  // The sign of a zero counts too.
  const auto is_negative = [](const Array& z) {
    return less(z.with(z.builder().bit_cast(z.cast(DType::F32).value(), DType::I32)), 0);
  };
  // For the gradient's sake, nothing here has a kink or an infinity on an axis or a diagonal.
  const Array rise = where(is_negative(y), -y, y), run = where(is_negative(x), -x, x), steep = less(run, rise);
  const Array shorter = where(steep, run, rise), longer = where(steep, rise, run);
  // Two zeros or two infinities have no quotient.
  const Array degenerate = equal(rise, run) & (equal(rise, 0) | equal(rise, kInfinity));
  const Array least = where(degenerate, less(0, rise).cast(y.dtype()), shorter / longer).map(ScalarOp::Atan);
  const Array acute = where(steep, std::numbers::pi / 2 - least, least);
  const Array upper = where(is_negative(x), std::numbers::pi - acute, acute);
  return where(is_negative(y), -upper, upper);
}

Array is_nan(const Array& x) { return ~equal(x, x); }

Array power(const Array& base, const Array& exponent) {
  // A float cannot tell large odd exponents from even ones.
  const Tensor* known = constant_in(exponent.value());
  const bool small =
      size_of(exponent.dtype()) < 4 || (known && known->size() == 1 && std::abs(known->as_double()) < 1 << 24);
  const bool widens = is_float(base.dtype()) ? !is_float(exponent.dtype()) && !small : is_float(exponent.dtype());
  const DType working = widens ? DType::F64 : base.dtype();
  return combine(ScalarOp::Pow, base.cast(working), exponent.cast(working)).cast(base.dtype());
}

}  // namespace ingot::frontend
