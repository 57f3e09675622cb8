// What the IR's casts mean. None has undefined behaviour.
#pragma once

#include "runtime-min/fixed_point.h"

namespace ingot::rt {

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
