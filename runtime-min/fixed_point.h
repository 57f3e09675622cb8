// The steps of quantized arithmetic, with the instructions that each processor has for them.
#pragma once

#include "runtime-min/scalar.h"

namespace ingot::rt {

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

}  // namespace ingot::rt
