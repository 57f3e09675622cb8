// Products with one lane of a register, so that a single load serves four steps of a sum.
#pragma once

#include "runtime-min/bytes.h"

namespace ingot::rt {

/// add_by_lane: `sums` plus a times lane k of `four`. Integers are words of signed bytes, as for `dot_signed`.
#define INGOT_BY_LANE(instruction)                                         \
  if (k == 0) __asm__(instruction "[0]" : "+w"(sums) : "w"(a), "w"(four)); \
  if (k == 1) __asm__(instruction "[1]" : "+w"(sums) : "w"(a), "w"(four)); \
  if (k == 2) __asm__(instruction "[2]" : "+w"(sums) : "w"(a), "w"(four)); \
  if (k == 3) __asm__(instruction "[3]" : "+w"(sums) : "w"(a), "w"(four)); \
  return sums
template <class V>
INGOT_INLINE V add_by_lane(V a, V four, Index k, V sums) {
  // With the intrinsics, GCC 12 fills a register from a lane that is used more than once.
  if constexpr (floats_in<V> > 0) {
#if defined(INGOT_NEON)
    INGOT_BY_LANE("fmla %0.4s, %1.4s, %2.s");
#else
    return scale_add(a, four[k], sums);
#endif
  } else {
#if defined(INGOT_NEON) && defined(__ARM_FEATURE_DOTPROD)
    INGOT_BY_LANE("sdot %0.4s, %1.16b, %2.4b");
#else
    return dot_signed(splat<V>(four[k]), a, sums);
#endif
  }
}

}  // namespace ingot::rt
