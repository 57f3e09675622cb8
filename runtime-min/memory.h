// Moves vectors to and from memory. Nothing here touches an element outside the lanes that it is asked for.
#pragma once

#include "runtime-min/neon.h"

namespace ingot::rt {

/// load: N consecutive floats.
template <int N>
INGOT_INLINE Vec<N> load(const float* from) {
#if INGOT_HELIUM
  if constexpr (is_native<N>) return Vec<N>::of(*reinterpret_cast<const typename Vec<N>::InMemory*>(from));
#elif defined(INGOT_NEON)
  // GCC 12 may take a copy of 16 bytes through two integer registers and the stack.
  if constexpr (is_native<N>) return vld1q_f32(from);
#endif
  return read<Vec<N>>(from);
}

/// store: to consecutive floats.
template <class V>
INGOT_INLINE void store(float* to, V x) {
#if INGOT_HELIUM
  if constexpr (is_native<lanes_of<V>>) return static_cast<void>(*reinterpret_cast<typename V::InMemory*>(to) = x.raw);
#endif
  copy_memory(to, &x, sizeof x);
}

/// lane_bits: a bit for each lane from `first` up to `end`.
INGOT_INLINE unsigned lane_bits(Index first, Index end) {
  const auto below = [](Index lane) { return (1U << lesser(greater(lane, 0), 16)) - 1; };
  return below(end) & ~below(first);
}

/// load_lanes: `base[offset + k]` in each lane k from `first` up to `end`, and `fill` in the others.
template <int N>
INGOT_INLINE Vec<N> load_lanes(const float* base, Index offset, Index first, Index end, float fill) {
  if (first <= 0 && end >= N) return load<N>(base + offset);
#if INGOT_LANES >= 8
  // Lane 0 may lie outside the array, where a pointer may not point.
  [[maybe_unused]] const auto* from =
      bits_as<const float*>(bits_as<uintptr_t>(base) + static_cast<uintptr_t>(offset) * sizeof(float));
  [[maybe_unused]] const auto rest = splat<Vec<N>>(fill);
#endif
#if INGOT_LANES >= 16
  if constexpr (N == 16) return _mm512_mask_loadu_ps(rest, static_cast<__mmask16>(lane_bits(first, end)), from);
  if constexpr (N == 8) return _mm256_mask_loadu_ps(rest, static_cast<__mmask8>(lane_bits(first, end)), from);
  if constexpr (N == 4) return _mm_mask_loadu_ps(rest, static_cast<__mmask8>(lane_bits(first, end)), from);
#elif INGOT_LANES >= 8
  if constexpr (is_native<N>) {
    const auto numbers = ramp<N>(0, 1);
    const Ints<N> wanted = (static_cast<int32_t>(first) <= numbers) & (numbers < static_cast<int32_t>(end));
    if constexpr (N == 8) return select(wanted, Vec<N>(_mm256_maskload_ps(from, bits_as<__m256i>(wanted))), rest);
    if constexpr (N == 4) return select(wanted, Vec<N>(_mm_maskload_ps(from, bits_as<__m128i>(wanted))), rest);
  }
#endif
  return each_lane<Vec<N>>([&](int k) { return k >= first && k < end ? base[offset + k] : fill; });
}

/// store_lanes: only the first `count`.
template <class V>
INGOT_INLINE void store_lanes(float* to, V x, Index count) {
  if (count >= lanes_of<V>) return store(to, x);
#if INGOT_LANES >= 16
  if constexpr (lanes_of<V> == 16) return _mm512_mask_storeu_ps(to, static_cast<__mmask16>(lane_bits(0, count)), x);
  if constexpr (lanes_of<V> == 8) return _mm256_mask_storeu_ps(to, static_cast<__mmask8>(lane_bits(0, count)), x);
  if constexpr (lanes_of<V> == 4) return _mm_mask_storeu_ps(to, static_cast<__mmask8>(lane_bits(0, count)), x);
#endif
  copy_memory(to, &x, static_cast<size_t>(count) * sizeof(float));
}

/// even_lanes: lanes 0, 2, 4, ... of a and then lanes 1, 3, 5, ... of b.
template <class V>
INGOT_INLINE V even_lanes(V a, V b) {
  constexpr int kHalf = lanes_of<V> / 2;
#if INGOT_LANES >= 16
  if constexpr (kHalf == 8) {
    return _mm512_permutex2var_ps(a, _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 17, 19, 21, 23, 25, 27, 29, 31), b);
  }
#endif
#if INGOT_LANES >= 8
  if constexpr (kHalf == 4) {
    return _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(_mm256_shuffle_ps(a, b, 0xD8)), 0xD8));
  }
#endif
#if INGOT_LANES >= 4 && defined(__SSE2__)
  if constexpr (kHalf == 2) return _mm_shuffle_ps(a, b, 0xD8);
#endif
#if defined(INGOT_NEON)
  if constexpr (kHalf == 2) return vuzp1q_f32(a, vrev64q_f32(b));
#endif
  return each_lane<V>([&](int k) { return k < kHalf ? a[2 * k] : b[2 * (k - kHalf) + 1]; });
}

/// load_alternate: as `load_lanes`, but of `base[offset + 2 * k]`.
template <int N>
INGOT_INLINE Vec<N> load_alternate(const float* base, Index offset, Index first, Index end, float fill) {
  // The second vector starts one early, so that it ends on the last float that is wanted.
  return even_lanes(load_lanes<N>(base, offset, 2 * first, 2 * end - 1, fill),
                    load_lanes<N>(base, offset + N - 1, 2 * first - N + 1, 2 * end - N, fill));
}

/// masked_ints: `from[k]` in the lanes whose bits are set, and 0 in the others.
#if INGOT_LANES >= 16
template <int N, class T>
INGOT_INLINE Ints<N> masked_ints(const T* from, unsigned lanes) {
  const auto mask = static_cast<__mmask16>(lanes);
  __m512i all;
  if constexpr (sizeof(T) == 1) {
    const __m128i x = _mm_maskz_loadu_epi8(mask, from);
    all = is_signed_v<T> ? _mm512_maskz_cvtepi8_epi32(0xFFFF, x) : _mm512_maskz_cvtepu8_epi32(0xFFFF, x);
  } else if constexpr (sizeof(T) == 2) {
    const __m256i x = _mm256_maskz_loadu_epi16(mask, from);
    all = is_signed_v<T> ? _mm512_maskz_cvtepi16_epi32(0xFFFF, x) : _mm512_maskz_cvtepu16_epi32(0xFFFF, x);
  } else {
    all = _mm512_maskz_loadu_epi32(mask, from);
  }
  return read<Ints<N>>(&all);
}
#endif

/// load_ints: the first `count` of N consecutive integers or bools, and 0 in the other lanes.
template <int N, class T>
INGOT_INLINE Ints<N> load_ints(const T* from, Index count) {
#if INGOT_HELIUM
  if constexpr (is_native<N> && sizeof(T) == 4) {
    if (count >= N) return Ints<N>::of(*reinterpret_cast<const typename Ints<N>::InMemory*>(from));
  } else if constexpr (is_native<N> && !is_same_v<T, bool>) {
    if (count >= N) {
      Ints<N> x;
      __asm__(
          ".if %c3 == 0\n vldrb.u32 %q0, [%1]\n .elseif %c3 == 1\n vldrb.s32 %q0, [%1]\n"
          ".elseif %c3 == 2\n vldrh.u32 %q0, [%1]\n .else\n vldrh.s32 %q0, [%1]\n .endif"
          : "=t"(x.raw)
          : "l"(from), "m"(*reinterpret_cast<const T(*)[4]>(from)), "n"(2 * sizeof(T) - 2 + is_signed_v<T>));
      return x;
    }
  }
#endif
#if INGOT_LANES >= 8
  // Through an array, GCC 12 would copy 16 bytes at a time and then wait to read them back as a whole.
  if constexpr (sizeof(T) == 4) {
    if (count >= N) return read<Ints<N>>(from);
  }
#endif
  using Narrow = conditional_t<is_same_v<T, bool>, uint8_t, T>;
  Narrow elements[static_cast<size_t>(N)] = {};
#if INGOT_LANES >= 16
  // A part that was copied could not be read back as a whole until the copy had reached the cache.
  if constexpr (is_native<N> && !is_same_v<T, bool>) {
    if (count < N) return masked_ints<N>(from, lane_bits(0, count));
  }
#endif
  copy_memory(elements, from, static_cast<size_t>(lesser(count, N)) * sizeof(T));
  const auto widened = [&]() -> Ints<N> {
    if constexpr (sizeof(T) == 4) return read<Ints<N>>(elements);
#if defined(INGOT_NEON)
    if constexpr (N == 4 && sizeof(T) < 4) return neon_widen(elements);
#endif
#if INGOT_LANES >= 16
    if constexpr (N == 16 && sizeof(T) == 1) {
      const auto x = read<__m128i>(elements);
      return bits_as<Ints<N>>(is_signed_v<T> ? _mm512_maskz_cvtepi8_epi32(0xFFFF, x)
                                             : _mm512_maskz_cvtepu8_epi32(0xFFFF, x));
    }
    if constexpr (N == 16 && sizeof(T) == 2) {
      const auto x = read<__m256i>(elements);
      return bits_as<Ints<N>>(is_signed_v<T> ? _mm512_maskz_cvtepi16_epi32(0xFFFF, x)
                                             : _mm512_maskz_cvtepu16_epi32(0xFFFF, x));
    }
#endif
#if INGOT_LANES >= 8
    if constexpr (N == 8 && sizeof(T) == 1) {
      const __m128i x = _mm_set_epi64x(0, read<int64_t>(elements));
      return bits_as<Ints<N>>(is_signed_v<T> ? _mm256_cvtepi8_epi32(x) : _mm256_cvtepu8_epi32(x));
    }
    if constexpr (N == 8 && sizeof(T) == 2) {
      const auto x = read<__m128i>(elements);
      return bits_as<Ints<N>>(is_signed_v<T> ? _mm256_cvtepi16_epi32(x) : _mm256_cvtepu16_epi32(x));
    }
#endif
    return each_lane<Ints<N>>([&](int k) { return static_cast<int32_t>(elements[k]); });
  };
  return is_same_v<T, bool> ? 0 - widened() : widened();
}

/// load_int_lanes: as `load_lanes`, of integers.
template <int N, class T>
INGOT_INLINE Ints<N> load_int_lanes(const T* base, Index offset, Index first, Index end, int32_t fill) {
  if (first <= 0 && end >= N) return load_ints<N>(base + offset, N);
#if INGOT_LANES >= 16
  if constexpr (is_native<N>) {
    const auto* from = bits_as<const T*>(bits_as<uintptr_t>(base) + static_cast<uintptr_t>(offset) * sizeof(T));
    const auto numbers = ramp<N>(0, 1);
    const Ints<N> wanted = (static_cast<int32_t>(first) <= numbers) & (numbers < static_cast<int32_t>(end));
    return select(wanted, masked_ints<N>(from, lane_bits(first, lesser(end, N))), splat<Ints<N>>(fill));
  }
#endif
  return each_lane<Ints<N>>([&](int k) { return k >= first && k < end ? int32_t{base[offset + k]} : fill; });
}

/// load_alternate_ints: as `load_alternate`, of integers.
template <int N, class T>
INGOT_INLINE Ints<N> load_alternate_ints(const T* base, Index offset, Index first, Index end, int32_t fill) {
  if constexpr (!is_native<N> || INGOT_LANES < 8) {
    return each_lane<Ints<N>>(
        [&](int k) { return k >= first && k < end ? int32_t{base[offset + 2 * Index{k}]} : fill; });
  } else {
    const Ints<N> low = load_int_lanes<N>(base, offset, 2 * first, 2 * end - 1, fill);
    const Ints<N> high = load_int_lanes<N>(base, offset + N - 1, 2 * first - N + 1, 2 * end - N, fill);
    return bits_as<Ints<N>>(even_lanes(bits_as<Vec<N>>(low), bits_as<Vec<N>>(high)));
  }
}

/// store_ints: the first `count` lanes, as consecutive integers or bools.
template <class T, class V>
INGOT_INLINE void store_ints(T* to, V x, Index count) {
  constexpr int kLanes = lanes_of<V>;
  if constexpr (is_same_v<T, bool>) x = x & 1;
#if INGOT_HELIUM
  if constexpr (is_native<kLanes> && sizeof(T) == 4) {
    if (count >= kLanes) return static_cast<void>(*reinterpret_cast<typename V::InMemory*>(to) = x.raw);
  } else if constexpr (is_native<kLanes>) {
    if (count >= kLanes) {
      __asm__(".if %c3 == 1\n vstrb.32 %q1, [%2]\n .else\n vstrh.32 %q1, [%2]\n .endif"
              : "=m"(*reinterpret_cast<T(*)[4]>(to))
              : "t"(x.raw), "l"(to), "n"(sizeof(T)));
      return;
    }
  }
#endif
  const auto put = [&](const auto& narrow) {
    copy_memory(to, &narrow, static_cast<size_t>(lesser(count, kLanes)) * sizeof(T));
  };
  if constexpr (sizeof(T) == 4) return put(x);
#if INGOT_LANES >= 16
  if constexpr (kLanes == 16 && sizeof(T) == 1) return put(_mm512_maskz_cvtepi32_epi8(0xFFFF, bits_as<__m512i>(x)));
  if constexpr (kLanes == 16 && sizeof(T) == 2) return put(_mm512_maskz_cvtepi32_epi16(0xFFFF, bits_as<__m512i>(x)));
#endif
#if INGOT_LANES >= 8
  if constexpr (kLanes == 8 && sizeof(T) == 1) {
    const __m256i bytes = _mm256_shuffle_epi8(bits_as<__m256i>(x), _mm256_set1_epi32(0x0C080400));
    return put(_mm_unpacklo_epi32(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1)));
  }
#endif
#if defined(INGOT_NEON)
  if constexpr (kLanes == 4 && sizeof(T) == 2) return put(vmovn_s32(x));
  if constexpr (kLanes == 4 && sizeof(T) == 1) return put(vmovn_s16(vmovn_high_s32(vmovn_s32(x), x)));
#endif
  T elements[static_cast<size_t>(kLanes)];
  for (int k = 0; k < kLanes; ++k) elements[k] = static_cast<T>(x[k]);
  put(elements);
}

/// gather: `element(k)` in each of the first `count` lanes.
template <class V, int... K, class Function>
INGOT_INLINE V gather(Index count, Function element) {
  const auto lane = [&](Index k) {
    const auto value = element(k);
    return is_same_v<decltype(value), const bool> ? -static_cast<Element<V>>(value) : static_cast<Element<V>>(value);
  };
  constexpr int kListed = static_cast<int>(sizeof...(K));
  if constexpr (is_class_v<V> || INGOT_HELIUM) {
    Element<V> elements[static_cast<size_t>(lanes_of<V>)] = {};
    for (Index k = 0; k < count; ++k) elements[k] = lane(k);
    return read<V>(elements);
  } else if constexpr (kListed < lanes_of<V>) {
    return gather<V, K..., kListed>(count, element);
  } else {
    // GCC would take a loop's lanes through memory, where the load must wait for all the stores to finish.
    return V{(K < count ? lane(K) : 0)...};
  }
}

/// zip: lanes of a and b in turn, from lane `First` of each. K grows to the numbers of all lanes.
template <int First, int... K, class V>
INGOT_INLINE V zip(V a, V b) {
  constexpr int kLanes = lanes_of<V>, kListed = static_cast<int>(sizeof...(K));
  if constexpr (is_native<kLanes> && kListed < kLanes) {
    return zip<First, K..., kListed>(a, b);
  } else if constexpr (!is_class_v<V>) {
#if defined(__clang__)
    return __builtin_shufflevector(a, b, (First + K / 2 + K % 2 * kLanes)...);
#elif defined(__GNUC__)
    return __builtin_shuffle(a, b, Ints<kLanes>{(First + K / 2 + K % 2 * kLanes)...});
#endif
  }
  return each_lane<V>([&](int k) { return (k % 2 == 0 ? a : b)[First + k / 2]; });
}

/// load_transposed: `from[m + k * stride]` in lane k of `block[m]`, for the first `rows` rows and `count` lanes.
template <class V, size_t N>
INGOT_INLINE void load_transposed(V (&block)[N], const float* from, Index stride, Index rows, Index count) {
  constexpr int kLanes = lanes_of<V>, kHalf = kLanes / 2;
  INGOT_UNROLL for (int k = 0; k < kLanes; ++k) block[k] =
      k < count ? load_lanes<kLanes>(from, k * stride, 0, rows, 0.0f) : V{};
  // Each perfect shuffle rotates the bits of an element's position by one.
  INGOT_UNROLL for (int round = 0; round < (kLanes == 16 ? 4 : kLanes == 8 ? 3 : 2); ++round) {
    V zipped[N];
    INGOT_UNROLL for (int k = 0; k < kHalf; ++k) {
      zipped[2 * k] = zip<0>(block[k], block[k + kHalf]);
      zipped[2 * k + 1] = zip<kHalf>(block[k], block[k + kHalf]);
    }
    INGOT_UNROLL for (int k = 0; k < kLanes; ++k) block[k] = zipped[k];
  }
}

/// load_afresh: keeps GCC from carrying loaded numbers to a later trip of a loop, in the registers that a tile needs.
INGOT_INLINE void load_afresh() {
#if defined(__GNUC__) && !defined(__clang__) && !INGOT_HELIUM
  __asm__ volatile("" ::: "memory");
#endif
}

/// prefetch: asks for a byte, which may lie past the array's end, to be brought to the second-level cache.
INGOT_INLINE void prefetch([[maybe_unused]] const void* array, [[maybe_unused]] Index byte) {
#if defined(__GNUC__) && !INGOT_HELIUM
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(array) + static_cast<uintptr_t>(byte)),
                     0, 2);
#endif
}

}  // namespace ingot::rt
