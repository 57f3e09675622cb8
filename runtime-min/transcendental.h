// Transcendental functions. The common ones are polynomials, so that floats run in vectors; doubles go to libm.
// The coefficients are minimax fits for relative error over the interval that each comment gives.
#pragma once

#include "runtime-min/piecewise.h"

namespace ingot::rt {

/// polynomial: Horner's rule, from the highest coefficient down.
template <class V, class... Coefficients>
INGOT_INLINE V polynomial(V x, float highest, Coefficients... others) {
  V sum = splat<V>(highest);
  ((sum = mul_add(sum, x, splat<V>(others))), ...);
  return sum;
}

/// clamped: x held between two numbers. NaN stays.
template <class V>
INGOT_INLINE V clamped(V x, float lo, float hi) {
  return at_most(at_least(x, splat<V>(lo)), splat<V>(hi));
}

/// nearest_integer: to x * factor, modulo 2^32. The product is below 2^22 in size.
template <class V>
INGOT_INLINE Like<uint32_t, V> nearest_integer(V x, float factor) {
  const V shifter = splat<V>(12582912.0f);  // 1.5 * 2^23: adding it leaves the integer in the low bits.
  return bits_of(mul_add(x, splat<V>(factor), shifter)) - bits_of(shifter);
}

/// integer_value: of what `nearest_integer` gives.
template <class U>
INGOT_INLINE Like<float, U> integer_value(U n) {
  return convert<float>(bits_as<Like<int32_t, U>>(n));
}

/// two_to_the: for n from -126 to 127. Infinity for 128.
template <class U>
INGOT_INLINE Like<float, U> two_to_the(U n) {
  return bits_as<Like<float, U>>((n + 127U) << 23U);
}

/// reduced_expm1: e^r - 1, where x = n ln 2 + r.
template <class V>
INGOT_INLINE V reduced_expm1(V x, V n) {
  // ln 2 in two parts, the first so short that its product is exact.
  const V r = mul_add(n, splat<V>(-1.42860677e-06f), mul_add(n, splat<V>(-0.693145751953125f), x));
  // (e^r - 1 - r) / r^2 for |r| <= ln 2 / 2.
  return mul_add(r * r, polynomial(r, 0.00138825178f, 0.00836653821f, 0.0416672006f, 0.166665435f, 0.49999997f), r);
}

/// exp: within 2 units in the last place.
template <class V>
INGOT_INLINE V exp(V x) {
  if constexpr (is_same_v<V, double>) {
    return INGOT_LIBC(exp)(x);
  } else {
    // Below this the result is 0. It is not computed, as underflow is slow on some processors.
    constexpr float kLowest = -103.98f;
#if INGOT_LANES >= 16
    if constexpr (lanes_of<V> == 16) {
      const __mmask16 kept = _mm512_cmp_ps_mask(x, splat<V>(kLowest), _CMP_NLT_UQ);
      x = _mm512_maskz_min_ps(kept, splat<V>(89.0f), x);
      const V whole = _mm512_maskz_roundscale_ps(kept, x * 1.44269502f, _MM_FROUND_TO_NEAREST_INT);
      return _mm512_maskz_scalef_ps(kept, reduced_expm1(x, whole) + 1.0f, whole);
    }
#endif
    const auto vanishes = x < kLowest;
    x = at_most(select(vanishes, V{}, x), splat<V>(89.0f));
    const auto n = nearest_integer(x, 1.44269502f);
    const V fraction = reduced_expm1(x, integer_value(n)) + 1.0f;
    // Two steps reach the subnormals and infinity.
    const auto half = bits_of(bits_as<Like<int32_t, V>>(n) >> 1);
    return select(vanishes, V{}, fraction * two_to_the(half) * two_to_the(n - half));
  }
}

/// moderate_expm1: e^x - 1 for x from -87 to 88.
template <class V>
INGOT_INLINE V moderate_expm1(V x) {
  const auto n = nearest_integer(x, 1.44269502f);
  const V scale = two_to_the(n);
  return mul_add(scale, reduced_expm1(x, integer_value(n)), scale - 1.0f);
}

/// expm1: e^x - 1, within 3 units in the last place.
template <class V>
INGOT_INLINE V expm1(V x) {
  if constexpr (is_same_v<V, double>) {
    return INGOT_LIBC(expm1)(x);
  } else {
    return select(x < 80.0f, with_sign_of(moderate_expm1(clamped(x, -80.0f, 80.0f)), x), exp(x));
  }
}

/// sigmoid: 1 / (1 + e^-x), within 2e-7, and within 5e-6 of its value down to 1e-37.
template <class V>
INGOT_INLINE V sigmoid(V x) {
  if constexpr (is_same_v<V, double>) {
    return 1 / (1 + INGOT_LIBC(exp)(-x));
  } else {
    x = clamped(x, -88.5f, 20.0f);  // At the lower end the scale is infinite, so the result is 0.
    const auto n = nearest_integer(x, -1.44269502f);
    const V r = mul_add(integer_value(n), splat<V>(0.693147182f), x);
    // e^-r for |r| <= ln 2 / 2.
    const V fraction = polynomial(r, -0.00829028338f, 0.0418980978f, -0.166676372f, 0.499991477f, -0.999999702f, 1.0f);
    return 1.0f / mul_add(fraction, two_to_the(n), splat<V>(1.0f));
  }
}

/// tanh: within 3 units in the last place.
template <class V>
INGOT_INLINE V tanh(V x) {
  if constexpr (is_same_v<V, double>) {
    return INGOT_LIBC(tanh)(x);
  } else {
#if INGOT_LANES >= 16
    if constexpr (lanes_of<V> == 16)
      return with_sign_of(piecewise(at_most(magnitude(x), splat<V>(10.0f)), kTanhPieces), x);
#endif
    const V e = moderate_expm1(at_most(magnitude(x + x), splat<V>(20.0f)));
    return with_sign_of(e / (e + 2.0f), x);
  }
}

/// erf: within 3 units in the last place.
template <class V>
INGOT_INLINE V erf(V x) {
  if constexpr (is_same_v<V, double>) {
    return INGOT_LIBC(erf)(x);
  } else {
    const V size = at_most(magnitude(x), splat<V>(4.0f));
#if INGOT_LANES >= 16
    if constexpr (lanes_of<V> == 16) return with_sign_of(piecewise(size, kErfPieces), x);
#endif
    // ln(1 - erf(x)) / x from 0 to 4.
    const V slope = polynomial(size, -4.0711242e-05f, 0.000381025602f, -0.00125181943f, -0.000205611854f, 0.0193216391f,
                               -0.102814384f, -0.636616528f, -1.12837923f);
    return with_sign_of(moderate_expm1(size * slope), x);
  }
}

/// log: within 3 units in the last place.
template <class V>
INGOT_INLINE V log(V x) {
  if constexpr (is_same_v<V, double>) {
    return INGOT_LIBC(log)(x);
  } else {
    const auto subnormal = x < 1.17549435e-38f;
    const auto bits = bits_of(select(subnormal, x * 8388608.0f, x));
    // x = 2^n m, with m between the square roots of 1/2 and 2.
    const auto n = bits_of(bits_as<Like<int32_t, V>>(bits - 0x3F3504F3U) >> 23);
    const V f = bits_as<V>(bits - (n << 23U)) - 1.0f, s = f / (f + 2.0f);
    // ln(1 + f) = 2 atanh(s), and 2 s = f - f s.
    const V log_m = mul_add(s, s * s * polynomial(s * s, 2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3) - f, f);
    const V regular =
        mul_add(integer_value(n) - select(subnormal, splat<V>(23.0f), V{}), splat<V>(0.693147182f), log_m);
    const V infinity = splat<V>(INGOT_INFINITY);
    const V not_positive = select(x == 0.0f, neg(infinity), splat<V>(INGOT_NAN));
    return select(0.0f < x, select(x < infinity, regular, x), not_positive);
  }
}

/// log1p: ln(1 + x), within 4 units in the last place.
template <class V>
INGOT_INLINE V log1p(V x) {
  if constexpr (is_same_v<V, double>) {
    return INGOT_LIBC(log1p)(x);
  } else {
    // The quotient makes up for the rounding of the sum.
    const V sum = x + 1.0f, kept = sum - 1.0f;
    return select(kept == 0.0f, x, log(sum) * select(kept == x, splat<V>(1.0f), x / kept));
  }
}

/// sin: from libm.
INGOT_FROM_LIBM(sin, sin)
/// cos: from libm.
INGOT_FROM_LIBM(cos, cos)
/// tan: from libm.
INGOT_FROM_LIBM(tan, tan)
/// asin: from libm.
INGOT_FROM_LIBM(asin, asin)
/// acos: from libm.
INGOT_FROM_LIBM(acos, acos)
/// atan: from libm.
INGOT_FROM_LIBM(atan, atan)
/// sinh: from libm.
INGOT_FROM_LIBM(sinh, sinh)
/// cosh: from libm.
INGOT_FROM_LIBM(cosh, cosh)
/// asinh: from libm.
INGOT_FROM_LIBM(asinh, asinh)
/// acosh: from libm.
INGOT_FROM_LIBM(acosh, acosh)
/// atanh: from libm.
INGOT_FROM_LIBM(atanh, atanh)

}  // namespace ingot::rt
