// Transcendental functions. The common ones are polynomials, so that floats run in vectors; doubles go to libm.
// The coefficients are minimax fits for relative error over the interval that each comment gives.
// docs/emitted-code.md states each function's largest error.
#pragma once

#include "runtime-min/casts.h"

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

/// exp: e^x.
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
    x = clamped(x, kLowest, 89.0f);
    const auto n = nearest_integer(x, 1.44269502f);
    // Two factors, 2^(n / 2) and the rest, reach the subnormals and infinity.
    const auto biased = n + 254U, half = biased >> 1U << 23U;
    const V scaled = mul_add(reduced_expm1(x, integer_value(n)), bits_as<V>(half), bits_as<V>(half));
    return scaled * select(vanishes, V{}, bits_as<V>((biased << 23U) - half));
  }
}

/// moderate_expm1: e^x - 1 for x from -87 to 88.
template <class V>
INGOT_INLINE V moderate_expm1(V x) {
  const auto n = nearest_integer(x, 1.44269502f);
  const V scale = two_to_the(n);
  return mul_add(scale, reduced_expm1(x, integer_value(n)), scale - 1.0f);
}

/// expm1: e^x - 1.
template <class V>
INGOT_INLINE V expm1(V x) {
  if constexpr (is_same_v<V, double>) {
    return INGOT_LIBC(expm1)(x);
  } else {
    return select(x < 80.0f, with_sign_of(moderate_expm1(clamped(x, -80.0f, 80.0f)), x), exp(x));
  }
}

/// sigmoid: 1 / (1 + e^-x).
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

/// piecewise: a function from 0 to below 15. A column of the table holds a point and the coefficients of a polynomial
/// about it, from the highest down. The columns start at 0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 9, 11
/// and 13.
#if INGOT_LANES >= 16
INGOT_INLINE Vec<16> piecewise(Vec<16> x, const float (&table)[8][16]) {
  // Of 2 x + 2, the exponent's two lowest bits and the fraction's two highest count the columns.
  const auto column = bits_as<__m512i>(bits_of(mul_add(x, splat<Vec<16>>(2.0f), splat<Vec<16>>(2.0f))) >> 21U);
  const auto row = [&](int k) -> Vec<16> {
    return _mm512_maskz_permutexvar_ps(0xFFFF, column, read<Vec<16>>(table[k]));
  };
  x = x - row(0);
  const Vec<16> high = mul_add(mul_add(mul_add(row(1), x, row(2)), x, row(3)), x, row(4));
  return mul_add(mul_add(mul_add(high, x, row(5)), x, row(6)), x, row(7));
}
#endif

/// kErfPieces: for `piecewise`. Each is a least-squares fit at Chebyshev's points.
#if INGOT_LANES >= 16
alignas(64) constexpr float kErfPieces[8][16] = {
    {0.0f, 0.375f, 0.625f, 0.875f, 1.25f, 1.75f, 2.25f, 2.75f, 3.5f, 4.0f, 5.0f, 6.0f, 7.0f, 9.0f, 11.0f, 13.0f},
    {-0.019447898f, -0.0497565f, -0.041136395f, -0.010424864f, 0.020597737f, 0.009049495f, -0.0027795653f,
     -0.0016678505f, -9.566443e-05f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f},
    {0.11820954f, 0.04532615f, -0.027035048f, -0.06670918f, -0.04677693f, 0.00596954f, 0.010581142f, 0.0028258334f,
     0.000109746106f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f},
    {-0.0006887258f, 0.16657998f, 0.17645782f, 0.11239712f, -0.006132035f, -0.048105523f, -0.019088257f, -0.0032577105f,
     -6.4877284e-05f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f},
    {-0.37608632f, -0.23487502f, -0.05567479f, 0.09291965f, 0.16752309f, 0.09017766f, 0.021726979f, 0.002758207f,
     3.875108e-05f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f},
    {-8.539025e-07f, -0.3676323f, -0.47718722f, -0.45915192f, -0.29565173f, -0.092356205f, -0.016070157f,
     -0.0016122675f, -1.9041023e-05f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f},
    {1.1283792f, 0.9803528f, 0.76349956f, 0.52474505f, 0.23652123f, 0.052774835f, 0.0071423f, 0.0005862943f,
     5.5116097e-06f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f},
    {0.0f, 0.4041169f, 0.6232409f, 0.7840751f, 0.92290014f, 0.9866717f, 0.9985373f, 0.9998994f, 0.9999993f, 1.0f, 1.0f,
     1.0f, 1.0f, 1.0f, 1.0f, 1.0f}};
#endif

/// kTanhPieces: the same for tanh.
#if INGOT_LANES >= 16
alignas(64) constexpr float kTanhPieces[8][16] = {
    {0.0f, 0.375f, 0.625f, 0.875f, 1.25f, 1.75f, 2.25f, 2.75f, 3.5f, 4.5f, 5.5f, 6.5f, 8.0f, 9.0f, 11.0f, 13.0f},
    {-0.03761278f, -0.06895006f, -0.024057228f, 0.012955069f, 0.015073608f, 0.002087862f, -0.00071782165f,
     -0.0005454797f, -0.00015722701f, -2.2536122e-05f, -3.0732504e-06f, -4.1634704e-07f, -2.304945e-08f, 0.0f, 0.0f,
     0.0f},
    {0.1435151f, 0.019003509f, -0.054335535f, -0.05854739f, -0.019690493f, 0.0034822824f, 0.00397682f, 0.0019148161f,
     0.0004903748f, 6.830437e-05f, 9.279807e-06f, 1.2565421e-06f, 7.07666e-08f, 0.0f, 0.0f, 0.0f},
    {-0.0012893347f, 0.16810745f, 0.13789588f, 0.06079587f, -0.012583046f, -0.02352371f, -0.012323041f, -0.005099991f,
     -0.0011974849f, -0.00016410089f, -2.2246142e-05f, -3.0113754e-06f, -1.481052e-07f, 0.0f, 0.0f, 0.0f},
    {-0.33325896f, -0.17860103f, -0.017837826f, 0.08180493f, 0.1083261f, 0.06292823f, 0.027087778f, 0.010546261f,
     0.002411726f, 0.00032842293f, 4.4484517e-05f, 6.021008e-06f, 2.9459272e-07f, 0.0f, 0.0f, 0.0f},
    {-1.575572e-06f, -0.3123371f, -0.38401547f, -0.35513228f, -0.23787141f, -0.10713987f, -0.042509817f, -0.016082298f,
     -0.0036342856f, -0.00049340166f, -6.6803186e-05f, -9.0413505e-06f, -4.5053275e-07f, 0.0f, 0.0f, 0.0f},
    {1.0f, 0.87158f, 0.6924192f, 0.5045169f, 0.28041476f, 0.113812044f, 0.043464918f, 0.016214289f, 0.003640956f,
     0.0004935282f, 6.680606e-05f, 9.041478e-06f, 4.508362e-07f, 0.0f, 0.0f, 0.0f},
    {0.0f, 0.3583574f, 0.5545997f, 0.7039056f, 0.84828365f, 0.94137555f, 0.9780261f, 0.99185973f, 0.9981779f,
     0.99975324f, 0.9999666f, 0.99999547f, 0.99999976f, 1.0f, 1.0f, 1.0f}};
#endif

/// tanh: the hyperbolic tangent.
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

/// erf: the error function.
template <class V>
INGOT_INLINE V erf(V x) {
  if constexpr (is_same_v<V, double>) {
    return INGOT_LIBC(erf)(x);
  } else {
    const V size = at_most(magnitude(x), splat<V>(4.0f));
#if INGOT_LANES >= 16
    if constexpr (lanes_of<V> == 16) return with_sign_of(piecewise(size, kErfPieces), x);
#endif
    // Two short chains of steps run side by side, and so are quicker than one formula for the whole range.
    // erf(x) / x - 1 from 0 to 1. With the 1, its rounding would be a unit of the result.
    const V slope = polynomial(size * size, -0.000562592351f, 0.00491627585f, -0.0267102756f, 0.112801455f,
                               -0.37612322f, 0.128379121f);
    // The eighth root of 1 - erf(x) from 1 to 4, fitted for the error of the result.
    const V root = polynomial(size, 0.000149848696f, -0.00246972428f, 0.0129258353f, -0.0113735031f, -0.0614264086f,
                              -0.145060554f, 1.0008347f);
    const V fourth = (root * root) * (root * root);
    return with_sign_of(select(size < 1.0f, mul_add(size, slope, size), mul_add(neg(fourth), fourth, splat<V>(1.0f))),
                        x);
  }
}

/// log: the natural logarithm.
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

/// log1p: ln(1 + x).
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
