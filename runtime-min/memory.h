// Moves vectors to and from memory. Nothing here touches an element outside the lanes that it is asked for.
#pragma once

#include "runtime-min/vector.h"

namespace ingot::rt {

/// load: N consecutive floats.
template <int N>
INGOT_INLINE Vec<N> load(const float* from) {
  return read<Vec<N>>(from);
}

/// store: to consecutive floats.
template <class V>
INGOT_INLINE void store(float* to, V x) {
  std::memcpy(to, &x, sizeof x);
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
    const auto numbers = each_lane<Mask<N>>([](int k) { return k; });
    const Mask<N> wanted = (static_cast<int32_t>(first) <= numbers) & (numbers < static_cast<int32_t>(end));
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
  std::memcpy(to, &x, static_cast<size_t>(count) * sizeof(float));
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
  return each_lane<V>([&](int k) { return k < kHalf ? a[2 * k] : b[2 * (k - kHalf) + 1]; });
}

/// load_alternate: as `load_lanes`, but of `base[offset + 2 * k]`.
template <int N>
INGOT_INLINE Vec<N> load_alternate(const float* base, Index offset, Index first, Index end, float fill) {
  // The second vector starts one early, so that it ends on the last float that is wanted.
  return even_lanes(load_lanes<N>(base, offset, 2 * first, 2 * end - 1, fill),
                    load_lanes<N>(base, offset + N - 1, 2 * first - N + 1, 2 * end - N, fill));
}

/// gather: `element(k)` in each of the first `count` lanes.
template <int N, class Element>
INGOT_INLINE Vec<N> gather(Index count, Element element) {
  float elements[static_cast<size_t>(N)] = {};
  for (Index k = 0; k < count; ++k) elements[k] = element(k);
  return load<N>(elements);
}

}  // namespace ingot::rt
