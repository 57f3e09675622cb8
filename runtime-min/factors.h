// Narrow factors of products, on large processors: how they are loaded, and floats of 16 bits.
#pragma once

#include "runtime-min/memory.h"
#include "runtime-min/narrow.h"

namespace ingot::rt {

/// load_bytes_at: N consecutive bytes, each as byte `kPlace` of a lane.
template <int N, int kPlace>
INGOT_INLINE Ints<N> load_bytes_at(const uint8_t* from) {
  // A shuffle stays within 16 bytes, so the load repeats them. An index with its sign set gives 0.
  [[maybe_unused]] const Ints<N> order =
      ramp<N>(0, 1 << 8 * kPlace) | static_cast<int32_t>(0x80808080U & ~(0xFFU << 8 * kPlace));
#if INGOT_LANES >= 16
  if constexpr (N == 16)
    return bits_as<Ints<N>>(
        _mm512_shuffle_epi8(_mm512_maskz_broadcast_i32x4(0xFFFF, read<__m128i>(from)), bits_as<__m512i>(order)));
#endif
#if INGOT_LANES >= 8
  if constexpr (N == 8)
    return bits_as<Ints<N>>(_mm256_shuffle_epi8(_mm256_set1_epi64x(read<int64_t>(from)), bits_as<__m256i>(order)));
#endif
  return shift_left(load_ints<N>(from, N), splat<Ints<N>>(8 * kPlace));
}

/// load_halves: N consecutive IEEE halves, as floats.
template <int N>
INGOT_INLINE Vec<N> load_halves(const uint16_t* from) {
#if INGOT_LANES >= 8
  // Every processor with AVX2 has this instruction, but a compiler wants one more flag for its intrinsic.
  if constexpr (is_native<N>) {
    using Halves = uint16_t[static_cast<size_t>(N)];
    Vec<N> floats;
    __asm__("vcvtph2ps {%1, %0|%0, %1}" : "=v"(floats) : "m"(*reinterpret_cast<const Halves*>(from)));
    return floats;
  } else if constexpr (N == 1) {
    Vec<4> floats;
    __asm__("vcvtph2ps {%1, %0|%0, %1}" : "=v"(floats) : "v"(_mm_cvtsi32_si128(*from)));
    return floats[0];
  }
#elif defined(INGOT_NEON)
  if constexpr (N == 4) return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
#endif
  if constexpr (N == 1) {
    return widen<Float16>(*from);
  } else {
    return widen<Float16>(load_ints<N>(from, N));
  }
}

/// dot_pairs: `sums` plus both products of the two bfloat16 numbers in each lane.
template <class V>
INGOT_INLINE Like<float, V> dot_pairs(V x, V w, Like<float, V> sums) {
#if defined(INGOT_BF16)
  if constexpr (is_native<lanes_of<V>>) {
    __asm__("vdpbf16ps {%2, %1, %0|%0, %1, %2}" : "+v"(sums) : "v"(x), "v"(w));
    return sums;
  }
#endif
  const auto low = [](V pairs) { return bits_as<Like<float, V>>(wrapping(pairs) << 16U); };
  const auto high = [](V pairs) { return bits_as<Like<float, V>>(wrapping(pairs) & 0xFFFF0000U); };
  return mul_add(low(x), low(w), mul_add(high(x), high(w), sums));
}

}  // namespace ingot::rt
