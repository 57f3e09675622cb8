// Quantized arithmetic on large processors. A lane may hold a word of four bytes, the first of them lowest.
#pragma once

#include "runtime-min/casts.h"
#include "runtime-min/memory.h"

namespace ingot::rt {

/// load_words: the first `count` of N consecutive words, and 0 in the other lanes.
template <int N>
INGOT_INLINE Ints<N> load_words(const void* from, Index count) {
  if (count >= N) return read<Ints<N>>(from);
#if INGOT_LANES >= 16
  if constexpr (is_native<N>) return masked_ints<N>(static_cast<const int32_t*>(from), lane_bits(0, count));
#endif
  int32_t words[static_cast<size_t>(N)] = {};
  copy_memory(words, from, static_cast<size_t>(count) * sizeof(int32_t));
  return read<Ints<N>>(words);
}

/// field_of: so many bits of each lane from bit `kFirst` up, as a signed or unsigned number.
template <int kFirst, int kBits, bool kSigned, class V>
INGOT_INLINE V field_of(V x) {
  if constexpr (kSigned) {
    return unwrapped<V>(wrapping(x) << unsigned{32 - kFirst - kBits}) >> (32 - kBits);
  } else {
    return (x >> kFirst) & ((1 << kBits) - 1);
  }
}

/// look_up_bytes: each byte of a vector, replaced by the entry of a table of 256 that it numbers.
template <class T, class V>
INGOT_INLINE V look_up_bytes(const T* table, V positions) {
#if INGOT_LANES >= 16
  // The table is 128 pairs in four registers. The even and the odd bytes each pick a pair, and then one of the two.
  if constexpr (is_native<lanes_of<V>>) {
    __m512i x;
    if constexpr (lanes_of<V> == 4) x = _mm512_castsi128_si512(bits_as<__m128i>(positions));
    if constexpr (lanes_of<V> == 8) x = _mm512_castsi256_si512(bits_as<__m256i>(positions));
    if constexpr (lanes_of<V> == 16) x = bits_as<__m512i>(positions);
    const auto pick = [&](__m512i pair) {
      const auto among = [&](const T* half) {
        return _mm512_permutex2var_epi16(read<__m512i>(half), pair, read<__m512i>(half + 64));
      };
      return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(pair, _mm512_set1_epi16(64)), among(table),
                                     among(table + 128));
    };
    constexpr uint64_t kOdd = 0xAAAAAAAAAAAAAAAA;
    const __m512i even = pick(_mm512_srli_epi16(x, 1)), odd = pick(_mm512_srli_epi16(x, 9));
    const __m512i firsts = _mm512_mask_blend_epi8(kOdd, even, _mm512_slli_epi16(odd, 8));
    const __m512i seconds = _mm512_mask_blend_epi8(kOdd, _mm512_srli_epi16(even, 8), odd);
    const __m512i entries = _mm512_mask_blend_epi8(_mm512_test_epi8_mask(x, _mm512_set1_epi8(1)), firsts, seconds);
    return read<V>(&entries);
  }
#endif
#if defined(INGOT_NEON)
  if constexpr (lanes_of<V> == 4) return neon_look_up(table, positions);
#endif
  return each_lane<V>([&](int k) {
    const auto entry = [&](int bit) { return uint32_t{static_cast<uint8_t>(table[positions[k] >> bit & 255])} << bit; };
    return static_cast<int32_t>(entry(0) | entry(8) | entry(16) | entry(24));
  });
}

/// look_up: the entries at these positions of a table of 256 bytes.
template <class T, class V>
INGOT_INLINE auto look_up(const T* table, V position) {
  if constexpr (lanes_of<V> == 1) {
    return table[position & 255];
  } else if constexpr (INGOT_LANES >= 16) {
    return field_of<0, 8, is_signed_v<T>>(look_up_bytes(table, position));
  } else {
    return each_lane<V>([&](int k) { return int32_t{table[position[k] & 255]}; });
  }
}

/// add_pairs: `sums` plus both products of the 16-bit halves of each lane. For x86's own vectors.
#if INGOT_LANES >= 4 && defined(__SSE2__)
template <class V>
INGOT_INLINE V add_pairs(V a, V b, V sums) {
#if defined(INGOT_VNNI)
  // With the intrinsics, GCC 12 copies the sums at every step.
  __asm__(INGOT_VNNI "vpdpwssd {%2, %1, %0|%0, %1, %2}" : "+v"(sums) : "v"(a), "v"(b));
  return sums;
#else
#if INGOT_LANES >= 16
  if constexpr (lanes_of<V> == 16)
    return add(sums, bits_as<V>(_mm512_madd_epi16(bits_as<__m512i>(a), bits_as<__m512i>(b))));
#endif
#if INGOT_LANES >= 8
  if constexpr (lanes_of<V> == 8)
    return add(sums, bits_as<V>(_mm256_madd_epi16(bits_as<__m256i>(a), bits_as<__m256i>(b))));
#endif
  if constexpr (lanes_of<V> == 4)
    return add(sums, bits_as<V>(_mm_madd_epi16(bits_as<__m128i>(a), bits_as<__m128i>(b))));
#endif
}
#endif

/// mul_halves: `sums + a * b`, where a fits 16 bits, and b is the 16 bits of a signed number with zeros above them.
template <class V>
INGOT_INLINE V mul_halves(V a, V b, V sums) {
#if INGOT_LANES >= 4 && defined(__SSE2__)
  if constexpr (is_native<lanes_of<V>>) return add_pairs(a, b, sums);
#endif
  return add(sums, mul(a, field_of<0, 16, true>(b)));
}

/// dot_bytes: `sums` plus the four products of each lane's bytes. Those of w are signed.
template <bool kSigned, class V>
INGOT_INLINE V dot_bytes(V x, V w, V sums) {
#if defined(INGOT_VNNI)
  if constexpr (is_native<lanes_of<V>> && !kSigned) {
    __asm__(INGOT_VNNI "vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(sums) : "v"(x), "v"(w));
    return sums;
  }
#endif
#if INGOT_LANES >= 4 && defined(__SSE2__)
  // The multiply-add of bytes that comes before VNNI saturates, so the even and the odd bytes are widened.
  if constexpr (is_native<lanes_of<V>>) {
    constexpr int kHalves = 2 * lanes_of<V>;
    using Signed = typename VectorOf<int16_t, kHalves, true>::Type;
    using Unsigned = typename VectorOf<uint16_t, kHalves, true>::Type;
    const auto odd = [](V bytes) { return bits_as<V>(bits_as<Signed>(bytes) >> 8); };
    const auto even = [&](V bytes) { return odd(bits_as<V>(bits_as<Unsigned>(bytes) << 8)); };
    sums = add_pairs(kSigned ? even(x) : bits_as<V>(bits_as<Unsigned>(x) & 0xFF), even(w), sums);
    return add_pairs(kSigned ? odd(x) : bits_as<V>(bits_as<Unsigned>(x) >> 8), odd(w), sums);
  }
#endif
#if defined(INGOT_NEON)
  if constexpr (lanes_of<V> == 4) return neon_dot<kSigned>(x, w, sums);
#endif
  return add<V>(sums, field_of<0, 8, kSigned>(x) * field_of<0, 8, true>(w) +
                          field_of<8, 8, kSigned>(x) * field_of<8, 8, true>(w) +
                          field_of<16, 8, kSigned>(x) * field_of<16, 8, true>(w) +
                          field_of<24, 8, kSigned>(x) * field_of<24, 8, true>(w));
}

/// dot_signed: `dot_bytes` of signed inputs.
template <class V>
INGOT_INLINE V dot_signed(V x, V w, V sums) {
  return dot_bytes<true>(x, w, sums);
}

/// dot_unsigned: `dot_bytes` of unsigned inputs.
template <class V>
INGOT_INLINE V dot_unsigned(V x, V w, V sums) {
  return dot_bytes<false>(x, w, sums);
}

/// mul_add_high: the upper word of `a * b + c`, where c has the words `low` and `high`.
template <class V>
INGOT_INLINE V mul_add_high(V a, V b, V low, V high) {
  // x86 multiplies the even lanes to 64 bits. All that is done to b and c is shared by a tile's rows.
#if INGOT_LANES >= 16
  if constexpr (lanes_of<V> == 16) {
    const auto swap_into = [](__m512i rest, __mmask16 lanes, __m512i x) {
      return _mm512_mask_shuffle_epi32(rest, lanes, x, _MM_PERM_CDAB);
    };
    const auto swapped = [](__m512i x) { return _mm512_maskz_shuffle_epi32(0xFFFF, x, _MM_PERM_CDAB); };
    const auto x = bits_as<__m512i>(a), y = bits_as<__m512i>(b), lo = bits_as<__m512i>(low),
               hi = bits_as<__m512i>(high);
    const __m512i even = _mm512_add_epi64(_mm512_maskz_mul_epi32(0xFF, x, y), swap_into(lo, 0xAAAA, hi));
    const __m512i odd =
        _mm512_add_epi64(_mm512_maskz_mul_epi32(0xFF, swapped(x), swapped(y)), swap_into(hi, 0x5555, lo));
    return bits_as<V>(swap_into(odd, 0x5555, even));
  }
#endif
#if INGOT_LANES >= 8
  if constexpr (lanes_of<V> == 8) {
    const auto swapped = [](__m256i x) { return _mm256_shuffle_epi32(x, 0xB1); };
    const auto mixed = [](__m256i even, __m256i odd) { return _mm256_blend_epi32(even, odd, 0xAA); };
    const auto x = bits_as<__m256i>(a), y = bits_as<__m256i>(b), lo = bits_as<__m256i>(low),
               hi = bits_as<__m256i>(high);
    const __m256i even = _mm256_add_epi64(_mm256_mul_epi32(x, y), mixed(lo, swapped(hi)));
    const __m256i odd = _mm256_add_epi64(_mm256_mul_epi32(swapped(x), swapped(y)), mixed(swapped(lo), hi));
    return bits_as<V>(mixed(swapped(even), odd));
  }
#endif
#if defined(INGOT_NEON)
  if constexpr (lanes_of<V> == 4) return neon_mul_add_high(a, b, low, high);
#endif
  if constexpr (lanes_of<V> > 1) {
    return each_lane<V>([&](int k) { return mul_add_high<int32_t>(a[k], b[k], low[k], high[k]); });
  } else {
    return add(static_cast<int32_t>((int64_t{a} * b + bits_of(low)) >> 32), high);
  }
}

/// rescale: `mul_add_high`, shifted right by 0 to 31.
template <class V>
INGOT_INLINE V rescale(V a, V b, V low, V high, V shift) {
  return mul_add_high(a, b, low, high) >> shift;
}

/// rescale_away: as `rescale`, but what is below `origin` first loses 1, so that its ties round down.
template <class V>
INGOT_INLINE V rescale_away(V a, V b, V low, V high, V shift, V origin) {
  const V scaled = mul_add_high(a, b, low, high);
#if INGOT_LANES >= 16
  if constexpr (lanes_of<V> == 16) {
    const auto x = bits_as<__m512i>(scaled);
    const __mmask16 below = _mm512_cmplt_epi32_mask(x, bits_as<__m512i>(origin));
    return bits_as<V>(_mm512_mask_add_epi32(x, below, x, _mm512_set1_epi32(-1))) >> shift;
  }
#endif
  if constexpr (lanes_of<V> > 1) {
    return add(scaled, scaled < origin) >> shift;
  } else {
    return sub<V>(scaled, scaled < origin ? 1 : 0) >> shift;
  }
}

/// nearest_int: of a float that fits, with a tie rounded to even.
template <class V>
INGOT_INLINE Like<int32_t, V> nearest_int(V x) {
#if INGOT_LANES >= 16
  if constexpr (lanes_of<V> == 16) return bits_as<Like<int32_t, V>>(_mm512_maskz_cvtps_epi32(0xFFFF, x));
#endif
#if INGOT_LANES >= 8
  if constexpr (lanes_of<V> == 8) return bits_as<Like<int32_t, V>>(_mm256_cvtps_epi32(x));
#endif
#if INGOT_LANES >= 4 && defined(__SSE2__)
  if constexpr (lanes_of<V> == 4) return bits_as<Like<int32_t, V>>(_mm_cvtps_epi32(x));
  if constexpr (lanes_of<V> == 1) return _mm_cvtss_si32(_mm_set_ss(x));
#endif
#if defined(INGOT_NEON)
  if constexpr (lanes_of<V> == 4) return vcvtnq_s32_f32(x);
  if constexpr (lanes_of<V> == 1) return vcvtns_s32_f32(x);
#endif
  return convert<int32_t>(round_even(x));
}

/// field_under: a float with the bits of `power`, and those of x that are in the mask.
template <class V>
INGOT_INLINE Like<float, V> field_under(V x, V mask, Like<float, V> power) {
  return bits_as<Like<float, V>>((x & mask) | bits_as<V>(power));
}

/// saturated: to the limits of the byte T.
template <class T, class V>
INGOT_INLINE auto saturated(V x) {
  const V within_limits = at_most(at_least(x, splat<V>(lowest_of<T>)), splat<V>(highest_of<T>));
  return static_cast<conditional_t<lanes_of<V> == 1, T, V>>(within_limits);
}

/// pack_saturated: the lanes of four vectors in turn, as the bytes of one.
template <class T, class V>
INGOT_INLINE V pack_saturated(V a, V b, V c, V d) {
  // x86 packs within each 16 bytes.
#if INGOT_LANES >= 16
  if constexpr (lanes_of<V> == 16) {
    const __m512i ab = _mm512_packs_epi32(bits_as<__m512i>(a), bits_as<__m512i>(b));
    const __m512i cd = _mm512_packs_epi32(bits_as<__m512i>(c), bits_as<__m512i>(d));
    const __m512i all = is_signed_v<T> ? _mm512_packs_epi16(ab, cd) : _mm512_packus_epi16(ab, cd);
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return bits_as<V>(_mm512_maskz_permutexvar_epi32(0xFFFF, order, all));
  }
#endif
#if INGOT_LANES >= 8
  if constexpr (lanes_of<V> == 8) {
    const __m256i ab = _mm256_packs_epi32(bits_as<__m256i>(a), bits_as<__m256i>(b));
    const __m256i cd = _mm256_packs_epi32(bits_as<__m256i>(c), bits_as<__m256i>(d));
    const __m256i all = is_signed_v<T> ? _mm256_packs_epi16(ab, cd) : _mm256_packus_epi16(ab, cd);
    return bits_as<V>(_mm256_permutevar8x32_epi32(all, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
  }
#endif
#if INGOT_LANES >= 4 && defined(__SSE2__)
  if constexpr (lanes_of<V> == 4) {
    const __m128i ab = _mm_packs_epi32(bits_as<__m128i>(a), bits_as<__m128i>(b));
    const __m128i cd = _mm_packs_epi32(bits_as<__m128i>(c), bits_as<__m128i>(d));
    return bits_as<V>(is_signed_v<T> ? _mm_packs_epi16(ab, cd) : _mm_packus_epi16(ab, cd));
  }
#endif
#if defined(INGOT_NEON)
  if constexpr (lanes_of<V> == 4) return neon_pack<is_signed_v<T>>(a, b, c, d);
#endif
  constexpr Index kLanes = lanes_of<V>;
  T bytes[sizeof(V)];
  store_ints(bytes, saturated<T>(a), kLanes);
  store_ints(bytes + kLanes, saturated<T>(b), kLanes);
  store_ints(bytes + 2 * kLanes, saturated<T>(c), kLanes);
  store_ints(bytes + 3 * kLanes, saturated<T>(d), kLanes);
  return read<V>(bytes);
}

/// store_saturated: a tile, row after row, as `count` bytes for each row of `kVectors` vectors. Given a
// table, it stores the entries that they number.
template <int kVectors, class T, class V, size_t kAll, class... Table>
INGOT_INLINE void store_saturated(T* to, Index pitch, Index count, const V (&tile)[kAll], const Table*... table) {
  using Byte = conditional_t<sizeof...(table) == 0, T, uint8_t>;
  constexpr Index kLanes = lanes_of<V>, kLast = Index{kAll} - 1;
  constexpr Index kRun = kVectors % 4 == 0 ? 4 : kVectors % 2 == 0 ? 2 : 1;
  INGOT_UNROLL for (Index k = 0; k <= kLast; k += 4) {
    V bytes = pack_saturated<Byte>(tile[k], tile[lesser(k + 1, kLast)], tile[lesser(k + 2, kLast)],
                                   tile[lesser(k + 3, kLast)]);
    if constexpr (sizeof...(table) > 0) bytes = look_up_bytes(table..., bytes);
    if (pitch == count && count == kVectors * kLanes) {
      copy_memory(to + k * kLanes, &bytes, static_cast<size_t>(lesser(4, kLast + 1 - k) * kLanes));
      continue;
    }
    INGOT_UNROLL for (Index part = 0; part < 4; part += kRun) {
      const Index row = (k + part) / kVectors, first = (k + part) % kVectors * kLanes;
      if (k + part <= kLast)
        copy_memory(to + row * pitch + first, weights<T>(&bytes) + part * kLanes,
                    static_cast<size_t>(lesser(kRun * kLanes, count - first)));
    }
  }
}

}  // namespace ingot::rt
