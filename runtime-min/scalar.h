// What the IR's arithmetic means. Integers wrap, and no operand has undefined behaviour.
#pragma once

#include "runtime-min/vector.h"

namespace ingot::rt {

/// libm_fabs: of single numbers.
INGOT_FROM_LIBM(libm_fabs, fabs)
/// libm_fmod: of single numbers.
INGOT_FROM_LIBM(libm_fmod, fmod)
/// libm_pow: of single numbers.
INGOT_FROM_LIBM(libm_pow, pow)

/// bits_of: floats or signed lanes as their bit patterns.
template <class V>
INGOT_INLINE Like<uint32_t, V> bits_of(V x) {
  return bits_as<Like<uint32_t, V>>(x);
}

/// wrapping: integers as unsigned ones that C++ will not promote; floats as they are.
template <class V>
INGOT_INLINE auto wrapping(V x) {
  if constexpr (is_integral_v<V>) {
    return static_cast<conditional_t<sizeof(V) == 8, uint64_t, uint32_t>>(x);
  } else if constexpr (is_integral_v<Element<V>>) {
    return bits_of(x);
  } else {
    return x;
  }
}

/// unwrapped: undoes `wrapping`.
template <class V, class Wrapping>
INGOT_INLINE V unwrapped(Wrapping x) {
  if constexpr (lanes_of<V> == 1) {
    return static_cast<V>(x);
  } else {
    return bits_as<V>(x);
  }
}

/// add: a + b.
template <class V>
INGOT_INLINE V add(V a, V b) {
  return unwrapped<V>(wrapping(a) + wrapping(b));
}

/// sub: a - b.
template <class V>
INGOT_INLINE V sub(V a, V b) {
  return unwrapped<V>(wrapping(a) - wrapping(b));
}

/// mul: a * b.
template <class V>
INGOT_INLINE V mul(V a, V b) {
  return unwrapped<V>(wrapping(a) * wrapping(b));
}

/// neg: -x.
template <class V>
INGOT_INLINE V neg(V x) {
  if constexpr (is_integral_v<Element<V>>) {
    return sub(V{}, x);
  } else if constexpr (is_class_v<V>) {
    return bits_as<V>(bits_of(x) ^ 0x80000000U);
  } else {
    return -x;
  }
}

/// magnitude: the absolute value.
template <class V>
INGOT_INLINE V magnitude(V x) {
  if constexpr (is_unsigned_v<V>) {
    return x;
  } else if constexpr (is_integral_v<Element<V>>) {
    return at_least(x, neg(x));
  } else if constexpr (is_floating_point_v<V>) {
    return libm_fabs(x);
  } else {
    return bits_as<V>(bits_of(x) & 0x7FFFFFFFU);
  }
}

/// with_sign_of: the magnitude of x with the sign of y, for floats.
template <class V>
INGOT_INLINE V with_sign_of(V x, V y) {
  return bits_as<V>((bits_of(x) & 0x7FFFFFFFU) | (bits_of(y) & 0x80000000U));
}

/// divide: a / b. Integers truncate, and give 0 for a divisor of 0.
template <class V>
INGOT_INLINE V divide(V a, V b) {
  if constexpr (is_integral_v<V>) {
    if (b == 0) return 0;
    if (is_signed_v<V> && b == static_cast<V>(-1)) return neg(a);
  }
  return static_cast<V>(a / b);
}

/// rem: the remainder, with the sign of a.
template <class T>
INGOT_INLINE T rem(T a, T b) {
  if constexpr (is_integral_v<T>) {
    return b == 0 ? T{} : sub(a, mul(divide(a, b), b));
  } else {
    return libm_fmod(a, b);
  }
}

/// modulo: the remainder, with the sign of b.
template <class T>
INGOT_INLINE T modulo(T a, T b) {
  const T rest = rem(a, b);
  return rest != 0 && (rest > 0) != (b > 0) ? add(rest, b) : rest;
}

/// power: a to the b. For integers, a negative power truncates.
template <class T>
INGOT_INLINE T power(T a, T b) {
  if constexpr (is_integral_v<T>) {
    T result = 1;
    if constexpr (is_signed_v<T>) {
      if (b < 0) a = divide(result, a);
    }
    for (; b != 0; b = static_cast<T>(b / 2), a = mul(a, a)) {
      if (b % 2 != 0) result = mul(result, a);
    }
    return result;
  } else {
    return libm_pow(a, b);
  }
}

/// equal: a == b.
template <class V>
INGOT_INLINE auto equal(V a, V b) {
  return a == b;
}

/// mul_or_zero: a * b, but 0 if either is, even beside an infinity or NaN.
template <class V>
INGOT_INLINE V mul_or_zero(V a, V b) {
  return select(equal(a, V{}), V{}, select(equal(b, V{}), V{}, mul(a, b)));
}

/// less: a < b.
template <class V>
INGOT_INLINE auto less(V a, V b) {
  return a < b;
}

/// less_equal: a <= b.
template <class V>
INGOT_INLINE auto less_equal(V a, V b) {
  return a <= b;
}

/// maximum: NaN if either is.
template <class V>
INGOT_INLINE V maximum(V a, V b) {
#if INGOT_LANES >= 16
  if constexpr (floats_in<V> == 16) return _mm512_mask_max_ps(b, _mm512_cmp_ps_mask(b, b, _CMP_ORD_Q), b, a);
#endif
#if defined(INGOT_NEON)
  if constexpr (floats_in<V> == 4) return vmaxq_f32(a, b);
#endif
  return select(equal(b, b), at_least(a, b), b);
}

/// minimum: NaN if either is.
template <class V>
INGOT_INLINE V minimum(V a, V b) {
#if defined(INGOT_NEON)
  if constexpr (floats_in<V> == 4) return vminq_f32(a, b);
#endif
  return select(equal(b, b), at_most(a, b), b);
}

/// is_close: whether two floats differ by at most `allowed`. NaN is close to NaN, and an infinity to itself.
template <class T>
INGOT_INLINE bool is_close(T a, T b, T allowed) {
  return a == b || magnitude(a - b) <= allowed || (!equal(a, a) && !equal(b, b));
}

/// round_even: to the nearest integer, and a tie to the even one.
template <class V>
INGOT_INLINE V round_even(V x) {
  if constexpr (is_same_v<V, double>) {
    return INGOT_LIBC(nearbyint)(x);
#if INGOT_HELIUM
  } else if constexpr (is_native<lanes_of<V>>) {
    __asm__("vrintn.f32 %q0, %q1" : "=t"(x.raw) : "t"(x.raw));
    return x;
#elif defined(INGOT_NEON)
  } else if constexpr (is_native<lanes_of<V>>) {
    return vrndnq_f32(x);
#endif
  } else {
    // From 2^23 on, a float has no fraction, and its low bits count in ones.
    const V whole = splat<V>(8388608.0f), size = magnitude(x);
    const V rounded = convert<float>(bits_as<Like<int32_t, V>>(bits_of(size + whole) - bits_of(whole)));
    return select(size < whole, with_sign_of(rounded, x), x);
  }
}

/// floor: rounds down.
template <class V>
INGOT_INLINE V floor(V x) {
  const V nearest = round_even(x);
  return select(x < nearest, nearest - 1, nearest);
}

/// ceil: rounds up.
template <class V>
INGOT_INLINE V ceil(V x) {
  return neg(floor(neg(x)));
}

/// bit_not: of a bool, its opposite.
template <class V>
INGOT_INLINE V bit_not(V x) {
  if constexpr (is_same_v<V, bool>) {
    return !x;
  } else if constexpr (is_integral_v<V>) {
    return static_cast<V>(~x);
  } else {
    return x ^ -1;
  }
}

/// bit_and: a & b.
template <class V>
INGOT_INLINE V bit_and(V a, V b) {
  return static_cast<V>(a & b);
}

/// bit_or: a | b.
template <class V>
INGOT_INLINE V bit_or(V a, V b) {
  return static_cast<V>(a | b);
}

/// bit_xor: a ^ b.
template <class V>
INGOT_INLINE V bit_xor(V a, V b) {
  return static_cast<V>(a ^ b);
}

/// shift_left: by the type's width or more, gives 0.
template <class V>
INGOT_INLINE V shift_left(V a, V count) {
  constexpr unsigned kLast = 8 * sizeof(Element<V>) - 1;
  if (is_known_splat(count) && wrapping(first_of(count)) <= kLast) return unwrapped<V>(wrapping(a) << wrapping(count));
  return select(wrapping(count) <= kLast, unwrapped<V>(wrapping(a) << (wrapping(count) & kLast)), V{});
}

/// shift_right: keeps the sign. By the type's width or more, only the sign is left.
template <class V>
INGOT_INLINE V shift_right(V a, V count) {
  constexpr int kLast = 8 * sizeof(Element<V>) - 1;
  const V sign = is_signed_v<Element<V>> ? static_cast<V>(a >> kLast) : V{};
  return select(wrapping(count) <= unsigned{kLast}, static_cast<V>(a >> (count & kLast)), sign);
}

}  // namespace ingot::rt
