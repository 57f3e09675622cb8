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
    return select(x < 0, neg(x), x);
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

/// mul_high: the product of two fractions from -1 up to 1. A tie rounds up, and -1 times -1 saturates.
template <class V>
INGOT_INLINE V mul_high(V a, V b) {
#if INGOT_HELIUM
  if constexpr (is_native<lanes_of<V>>) {
    if (is_known_splat(b)) {
      __asm__("vqrdmulh.s32 %q0, %q1, %2" : "=t"(a.raw) : "t"(a.raw), "r"(b[0]));
    } else {
      __asm__("vqrdmulh.s32 %q0, %q1, %q2" : "=t"(a.raw) : "t"(a.raw), "t"(b.raw));
    }
    return a;
  }
#endif
#if INGOT_DSP
  // This keeps the high word, so b is doubled. Where that wraps it loses 2^32, which adding a makes up for.
  if constexpr (is_same_v<V, int32_t>) {
    if (INGOT_LIKELY(b >= 0)) {
      __asm__("smmlar %0, %1, %2, %3" : "=r"(a) : "r"(a), "r"(add(b, b)), "r"(b >= 1 << 30 ? a : 0));
      return a;
    }
  }
#elif INGOT_THUMB_1
  // By halves, as a 64-bit product would be a call.
  if constexpr (is_same_v<V, int32_t>) {
    if (a == lowest_of<V> && b == a) return highest_of<V>;
    const int32_t one = (a >> 16) * (b & 0xFFFF), other = (a & 0xFFFF) * (b >> 16);
    const auto carried = static_cast<int32_t>(wrapping(a & 0xFFFF) * wrapping(b & 0xFFFF) >> 16);
    const int32_t low = ((one & 0x7FFF) + (other & 0x7FFF) + carried + 0x4000) >> 15;
    return add(mul<V>((a >> 16) * (b >> 16), 2), (one >> 15) + (other >> 15) + low);
  }
#endif
#if defined(INGOT_NEON)
  if constexpr (lanes_of<V> == 4) return vqrdmulhq_s32(a, b);
#endif
  // x86 multiplies the even lanes to 64 bits. Only an overflow gives the lowest number, and it is one too many.
#if INGOT_LANES >= 16
  if constexpr (lanes_of<V> == 16) {
    const __m512i x = bits_as<__m512i>(a), y = bits_as<__m512i>(b);
    const __m512i even = _mm512_maskz_mul_epi32(0xFF, x, y) + (1 << 30);
    const __m512i odd = _mm512_maskz_mul_epi32(0xFF, x >> 32, y >> 32) + (1 << 30);
    const V high = bits_as<V>(_mm512_mask_blend_epi32(0xAAAA, even >> 31, _mm512_add_epi64(odd, odd)));
    return add(high, high == lowest_of<int32_t>);
  }
#endif
#if INGOT_LANES >= 8
  if constexpr (lanes_of<V> == 8) {
    const __m256i x = bits_as<__m256i>(a), y = bits_as<__m256i>(b), even = _mm256_mul_epi32(x, y) + (1 << 30);
    const __m256i odd = _mm256_mul_epi32(_mm256_srli_epi64(x, 32), _mm256_srli_epi64(y, 32)) + (1 << 30);
    const V high = bits_as<V>(_mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_add_epi64(odd, odd), 0xAA));
    return add(high, high == lowest_of<int32_t>);
  }
#endif
  if constexpr (lanes_of<V> > 1) {
    return each_lane<V>([&](int k) { return mul_high<int32_t>(a[k], b[k]); });
  } else {
    constexpr int kFraction = 8 * sizeof(V) - 1;
    constexpr V kHighest = highest_of<V>;
    const int64_t product = (int64_t{a} * b + (int64_t{1} << (kFraction - 1))) >> kFraction;
    return product > kHighest ? kHighest : static_cast<V>(product);
  }
}

/// round_shift: a / 2^count, with a tie rounded away from zero. The count is taken modulo the type's width.
template <class V>
INGOT_INLINE V round_shift(V a, V count) {
  // Arm's shifts round ties up, so a negative number first loses 1.
#if INGOT_HELIUM
  if constexpr (is_native<lanes_of<V>>) {
    if (is_known_splat(count)) {
      const int32_t left = -(count[0] & 31);
      if (left != 0) __asm__("vqdmlah.s32 %q0, %q0, %1\n vrshl.s32 %q0, %2" : "+t"(a.raw) : "r"(1), "r"(left));
    } else {
      const V left = 0 - (count & 31);
      __asm__("vqadd.s32 %q0, %q0, %q1\n vrshl.s32 %q0, %q0, %q2"
              : "+&t"(a.raw)
              : "t"(((a & left) >> 31).raw), "t"(left.raw));
    }
    return a;
  }
#elif defined(INGOT_NEON)
  if constexpr (lanes_of<V> == 4) {
    const V left = 0 - (count & 31);
    return vrshlq_s32(vqaddq_s32(a, (a & left) >> 31), left);
  }
#endif
#if INGOT_DSP
  if constexpr (is_same_v<V, int32_t>) {
    if ((count & 31) == 0) return a;
    __asm__("qadd %0, %0, %1\n asrs %0, %0, %2\n adc %0, %0, #0" : "+&r"(a) : "r"(a >> 31), "rI"(count & 31) : "cc");
    return a;
  }
#endif
  constexpr int kLast = 8 * sizeof(Element<V>) - 1;
  const V one = splat<V>(1), by = static_cast<V>(count & kLast), mask = sub(shift_left(one, by), one);
  const V threshold = static_cast<V>((mask >> 1) - (a >> kLast));
  return add(static_cast<V>(a >> by), select(threshold < (a & mask), one, V{}));
}

/// saturate: to what fits in so many bits.
template <int kBits, bool kSigned>
INGOT_INLINE int32_t saturate(int32_t x) {
#if INGOT_DSP
  if constexpr (kSigned) {
    __asm__("ssat %0, %2, %1" : "=r"(x) : "r"(x), "n"(kBits));
  } else {
    __asm__("usat %0, %2, %1" : "=r"(x) : "r"(x), "n"(kBits));
  }
  return x;
#else
  constexpr int32_t kLowest = kSigned ? -(1 << (kBits - 1)) : 0;
  return at_most<int32_t>(at_least(x, kLowest), kLowest + (1 << kBits) - 1);
#endif
}

/// cast: floats truncate and saturate to integers, with NaN as 0. Integers wrap.
template <class To, class From>
INGOT_INLINE To cast(From x) {
#if INGOT_DSP && defined(__ARM_FP)
  if constexpr (is_one_of<To, int32_t, int16_t, uint16_t, int8_t, uint8_t> && is_same_v<From, float>) {
    __asm__("vcvt.s32.f32 %0, %0" : "+t"(x));
    if constexpr (sizeof(To) == 4) {
      return bits_as<To>(x);
    } else {
      return static_cast<To>(saturate<8 * sizeof(To), is_signed_v<To>>(bits_as<int32_t>(x)));
    }
  }
#endif
  if constexpr (is_same_v<To, bool>) {
    return x != From{};
  } else {
    if constexpr (is_floating_point_v<From> && is_integral_v<To>) {
      constexpr To kLowest = lowest_of<To>, kHighest = highest_of<To>;
      if (x >= static_cast<From>(kHighest)) return kHighest;
      if (!(x > static_cast<From>(kLowest))) return x < 0 ? kLowest : To{};
    }
    return static_cast<To>(x);
  }
}

/// round_to_int: `cast<int32_t>(round_even(x))`.
INGOT_INLINE int32_t round_to_int(float x) {
#if INGOT_DSP && defined(__ARM_FP)
  __asm__("vcvtr.s32.f32 %0, %0" : "+t"(x));
  return bits_as<int32_t>(x);
#else
  return cast<int32_t>(round_even(x));
#endif
}

/// quantize: `cast<To>(round_even(x) + zero)`, for an integer of at most 16 bits and a whole `zero` that it holds.
template <class To>
INGOT_INLINE To quantize(float x, float zero) {
#if INGOT_DSP && defined(__ARM_FP)
  // Near this number a float has no fraction. What is too large to be rounded so saturates anyway.
  constexpr float kWhole = 12582912.0f;
  __asm__("vadd.f32 %0, %0, %1\n vsub.f32 %0, %0, %2" : "+&t"(x) : "t"(kWhole), "t"(kWhole - zero));
  return cast<To>(x);
#else
  return cast<To>(round_even(x) + zero);
#endif
}

/// cast_lanes: `cast` for a vector whose lanes hold a `From`.
template <class To, class From, class V>
INGOT_INLINE auto cast_lanes(V x) {
  if constexpr (is_same_v<To, bool>) {
    return bit_not(x == V{});
  } else if constexpr (is_same_v<From, bool>) {
    return cast_lanes<To, int32_t>(x & 1);
  } else if constexpr (is_same_v<To, float>) {
    return convert<float>(x);
#if INGOT_HELIUM
  } else if constexpr (is_same_v<From, float> && is_native<lanes_of<V>>) {
    using Whole = Like<int32_t, V>;
    const Whole whole = convert<int32_t>(x);  // Helium's saturates, and gives 0 for NaN.
    if constexpr (sizeof(To) == 4) return whole;
    return at_most(at_least(whole, splat<Whole>(lowest_of<To>)), splat<Whole>(highest_of<To>));
#endif
  } else if constexpr (is_same_v<From, float>) {
    constexpr To kHighest = highest_of<To>;
    const V number = at_least(select(equal(x, x), x, V{}), splat<V>(lowest_of<To>));
    const auto fits = number < static_cast<float>(kHighest);
    return select(fits, convert<int32_t>(select(fits, number, V{})), splat<Like<int32_t, V>>(kHighest));
  } else if constexpr (sizeof(To) == 4) {
    return x;
  } else {
    constexpr int32_t kAll = (1 << 8 * sizeof(To)) - 1, kSign = is_signed_v<To> ? kAll / 2 + 1 : 0;
    return ((x & kAll) ^ kSign) - kSign;
  }
}

}  // namespace ingot::rt
