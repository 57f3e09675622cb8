// AArch64's instructions for bytes, on vectors of four 32-bit lanes.
#pragma once

#include "runtime-min/vector.h"

namespace ingot::rt {

/// neon_widen: four integers of 8 or 16 bits, each to a lane.
#if defined(INGOT_NEON)
template <class T>
INGOT_INLINE int32x4_t neon_widen(const T* from) {
  if constexpr (sizeof(T) == 2) {
    return is_signed_v<T> ? vmovl_s16(read<int16x4_t>(from)) : vreinterpretq_s32_u32(vmovl_u16(read<uint16x4_t>(from)));
  } else {
    // A float is loaded straight into a vector register, where an integer would be moved or spread afterwards.
    const auto alone = [](float first) {
      float32x2_t pair;
      __asm__("" : "=w"(pair) : "0"(first));
      return pair;
    };
    const uint8x8_t bytes = vreinterpret_u8_f32(alone(read<float>(from)));
    const int16x8_t halves =
        is_signed_v<T> ? vmovl_s8(vreinterpret_s8_u8(bytes)) : vreinterpretq_s16_u16(vmovl_u8(bytes));
    return vmovl_s16(vget_low_s16(halves));
  }
}
#endif

/// neon_dot: `sums` plus the four products of each lane's bytes. Those of w are signed.
#if defined(INGOT_NEON)
template <bool kSigned>
INGOT_INLINE int32x4_t neon_dot(int32x4_t x, int32x4_t w, int32x4_t sums) {
  if constexpr (!kSigned) {
    // Both factors must have one sign, so x is taken 128 lower.
    const int32x4_t totals = vpaddlq_s16(vpaddlq_s8(vreinterpretq_s8_s32(w)));
    sums = vaddq_s32(sums, vshlq_n_s32(totals, 7));
    x = veorq_s32(x, vreinterpretq_s32_u8(vdupq_n_u8(0x80)));
  }
#if defined(__ARM_FEATURE_DOTPROD)
  return vdotq_s32(sums, vreinterpretq_s8_s32(x), vreinterpretq_s8_s32(w));
#else
  // Two products may overflow 16 bits, so each pair goes straight to its lane. A tile shares the narrowing.
  const auto first = [](int32x4_t words) { return vreinterpret_s8_s16(vmovn_s32(words)); };
  const auto second = [](int32x4_t words) { return vreinterpret_s8_s16(vshrn_n_s32(words, 16)); };
  int16x8_t products;
  // One statement that keeps its place, so that compilers start no more products and loads than they have room for.
  __asm__ volatile("smull %1.8h, %2.8b, %3.8b\n sadalp %0.4s, %1.8h\n smull %1.8h, %4.8b, %5.8b\n sadalp %0.4s, %1.8h"
                   : "+&w"(sums), "=&w"(products)
                   : "w"(first(x)), "w"(first(w)), "w"(second(x)), "w"(second(w)));
  return sums;
#endif
}
#endif

/// neon_mul_add_high: the upper word of `a * b + c`, where c has the words `low` and `high`.
#if defined(INGOT_NEON)
INGOT_INLINE int32x4_t neon_mul_add_high(int32x4_t a, int32x4_t b, int32x4_t low, int32x4_t high) {
  const int64x2_t first = vreinterpretq_s64_s32(vzip1q_s32(low, high));
  const int64x2_t second = vreinterpretq_s64_s32(vzip2q_s32(low, high));
  return vaddhn_high_s64(vaddhn_s64(vmull_s32(vget_low_s32(a), vget_low_s32(b)), first), vmull_high_s32(a, b), second);
}
#endif

/// neon_pack: the lanes of four vectors in turn, saturated to bytes.
#if defined(INGOT_NEON)
template <bool kSigned>
INGOT_INLINE int32x4_t neon_pack(int32x4_t a, int32x4_t b, int32x4_t c, int32x4_t d) {
  const int16x8_t ab = vqmovn_high_s32(vqmovn_s32(a), b), cd = vqmovn_high_s32(vqmovn_s32(c), d);
  return kSigned ? vreinterpretq_s32_s8(vqmovn_high_s16(vqmovn_s16(ab), cd))
                 : vreinterpretq_s32_u8(vqmovun_high_s16(vqmovun_s16(ab), cd));
}
#endif

/// neon_look_up: each byte, replaced by the entry of a table of 256 that it numbers.
#if defined(INGOT_NEON)
INGOT_INLINE int32x4_t neon_look_up(const void* table, int32x4_t positions) {
  // An instruction covers 64 entries, and leaves alone the bytes that number none of them.
  const uint8x16_t numbers = vreinterpretq_u8_s32(positions);
  uint8x16_t entries = numbers;
  INGOT_UNROLL_4 for (int first = 0; first < 256; first += 64) {
    entries = vqtbx4q_u8(entries, vld1q_u8_x4(weights<uint8_t>(table) + first),
                         vsubq_u8(numbers, vdupq_n_u8(static_cast<uint8_t>(first))));
  }
  return vreinterpretq_s32_u8(entries);
}
#endif

}  // namespace ingot::rt
