// Floats of 16 bits or fewer, and integers of fewer than 8. They are stored in plain integers, and only converted.
#pragma once

#include "runtime-min/casts.h"

namespace ingot::rt {

/// FloatFormat: a sign, an exponent and a fraction. The last three are the codes, less the sign, of special values.
template <uint32_t Exponent, uint32_t Fraction, uint32_t Bias, uint32_t Largest, uint32_t Overflow, uint32_t Nan>
struct FloatFormat {
  static constexpr uint32_t kFraction = Fraction, kLargest = Largest, kOverflow = Overflow, kNan = Nan;
  static constexpr uint32_t kSignPlace = Exponent + Fraction, kSign = 1U << kSignPlace;
  static constexpr uint32_t kDropped = 23 - Fraction, kRebias = 127 - Bias;  // Against a float.
  static constexpr bool kHasNegativeZero = Overflow != kSign;                // Otherwise that code is NaN.
  static constexpr bool kHasInfinity = Overflow != Nan && Overflow != Largest;
};

/// Float16: IEEE half precision.
using Float16 = FloatFormat<5, 10, 15, 0x7BFF, 0x7C00, 0x7E00>;

/// BFloat16: the upper half of a float.
using BFloat16 = FloatFormat<8, 7, 127, 0x7F7F, 0x7F80, 0x7FC0>;

/// Float8E4M3FN: overflows to NaN.
using Float8E4M3FN = FloatFormat<4, 3, 7, 0x7E, 0x7F, 0x7F>;

/// Float8E4M3FNUZ: overflows to NaN, and has one zero.
using Float8E4M3FNUZ = FloatFormat<4, 3, 8, 0x7F, 0x80, 0x80>;

/// Float8E5M2: the upper byte of a half.
using Float8E5M2 = FloatFormat<5, 2, 15, 0x7B, 0x7C, 0x7E>;

/// Float8E5M2FNUZ: overflows to NaN, and has one zero.
using Float8E5M2FNUZ = FloatFormat<5, 2, 16, 0x7F, 0x80, 0x80>;

/// Float4E2M1: saturates, and stores NaN as -0.
using Float4E2M1 = FloatFormat<2, 1, 1, 0x7, 0x7, 0x8>;

/// Float8E8M0: an unsigned power of two, from 2^-127 to 2^127, or NaN.
struct Float8E8M0 {};

/// widen: the float that a code stands for.
template <class Format, class Codes>
INGOT_INLINE Like<float, Codes> widen(Codes codes) {
  using U = Like<uint32_t, Codes>;
  using V = Like<float, Codes>;
  const U code = convert<uint32_t>(codes), nan = splat<U>(0x7FC00000U);
  if constexpr (is_same_v<Format, Float8E8M0>) {
    return bits_as<V>(select(code == 0xFFU, nan, select(code == 0U, splat<U>(0x00400000U), code << 23U)));
  } else if constexpr (Format::kRebias == 0) {
    return bits_as<V>(code << Format::kDropped);
  } else {
    const U size = code & (Format::kSign - 1), sign = (code >> Format::kSignPlace) << 31U;
    const float step = bits_as<float>((Format::kRebias + 1 - Format::kFraction) << 23);
    const U subnormal = bits_of(convert<float>(bits_as<Like<int32_t, V>>(size)) * step);
    U bits = select(size < (1U << Format::kFraction), subnormal, (size << Format::kDropped) + (Format::kRebias << 23));
    bits = select(size <= Format::kLargest, bits, nan);
    if constexpr (Format::kHasInfinity) bits = select(size == Format::kOverflow, splat<U>(0x7F800000U), bits);
    if constexpr (!Format::kHasNegativeZero) return bits_as<V>(select(code == Format::kSign, nan, bits | sign));
    return bits_as<V>(bits | sign);
  }
}

/// narrow: the code nearest to a float, and of two the even one. A power of two has no sign, and takes the greater.
template <class Format, class V>
INGOT_INLINE Like<uint32_t, V> narrow(V x) {
  using U = Like<uint32_t, V>;
  const U size = bits_of(x) & 0x7FFFFFFFU;
  if constexpr (is_same_v<Format, Float8E8M0>) {
    const U code = select(size < 0x00600000U, splat<U>(0U), (size + 0x00400000U) >> 23U);
    return select(size - 0x00400000U <= 0x7EC00000U, code, splat<U>(0xFFU));
  } else {
    const U below_half = ((size >> Format::kDropped) & 1U) + ((1U << (Format::kDropped - 1)) - 1);
    U code = ((size + below_half) >> Format::kDropped) - (Format::kRebias << Format::kFraction);
    if constexpr (Format::kRebias != 0) {
      // The last bit of this float is worth one subnormal step, so an addition does the rounding.
      constexpr uint32_t kAnchor = (Format::kRebias + 1 + Format::kDropped) << 23;
      const U steps = bits_of(bits_as<V>(size) + bits_as<float>(kAnchor)) - kAnchor;
      code = select(size < ((Format::kRebias + 1) << 23), steps, code);
    }
    code = select(code <= Format::kLargest, code, splat<U>(Format::kOverflow));
    code = select(size <= 0x7F800000U, code, splat<U>(Format::kNan));
    const U with_sign = code | ((bits_of(x) >> 31U) << Format::kSignPlace);
    return Format::kHasNegativeZero ? with_sign : select(code == 0U, code, with_sign);
  }
}

/// round_odd: a float that narrows as x itself would. It is x cut short, with the last bit set if anything was lost.
template <class T>
INGOT_INLINE float round_odd(T x) {
  if constexpr (is_integral_v<T> && sizeof(T) == 8) {
    // The same, to what a double holds.
    const auto size = static_cast<uint64_t>(magnitude(x));
    const auto kept = static_cast<double>(size >> 53 == 0 ? size : (size | ((size & 0x7FF) + 0x7FF)) >> 11 << 11);
    return round_odd(less(x, T{}) ? -kept : kept);
  } else {
    const auto exact = static_cast<double>(x);
    const auto nearest = static_cast<float>(exact);
    const double excess = libm_fabs(static_cast<double>(nearest)) - libm_fabs(exact);
    return excess > 0 || excess < 0 ? bits_as<float>((bits_of(nearest) - (excess > 0 ? 1U : 0U)) | 1U) : nearest;
  }
}

/// cast_to_bits: to an integer of fewer than 8 bits, held in T. As in any cast, floats saturate and integers wrap.
template <class T, int Bits, class From>
INGOT_INLINE T cast_to_bits(From x) {
  constexpr int kMask = (1 << Bits) - 1, kLowest = is_signed_v<T> ? -(1 << (Bits - 1)) : 0;
  int whole = cast<int16_t>(x);
  if constexpr (is_floating_point_v<From>) whole = at_most(at_least(whole, kLowest), kLowest + kMask);
  return static_cast<T>(((whole - kLowest) & kMask) + kLowest);
}

}  // namespace ingot::rt
