// The vector type on Helium.
#pragma once

#include "runtime-min/core.h"

namespace ingot::rt {

/// Quad: one of Helium's registers. Comparisons are assembly, as GCC 12 and Clang 19 each get some of theirs wrong.
#if INGOT_HELIUM
template <class T>
struct Quad {
  typedef T Raw __attribute__((vector_size(16)));  // NOLINT(modernize-use-using): GCC needs a typedef.
  // Only as aligned as its elements. Helium reaches words by longer offsets than bytes.
  typedef T InMemory __attribute__((vector_size(16), aligned(4), may_alias));  // NOLINT(modernize-use-using)
  Raw raw;

  Quad() = default;
  INGOT_INLINE Quad(T value) : raw{value, value, value, value} {}  // NOLINT(google-explicit-constructor)
  static INGOT_INLINE Quad of(Raw lanes) {
    Quad x;
    x.raw = lanes;
    return x;
  }
  INGOT_INLINE T operator[](Index k) const { return raw[k]; }

#define INGOT_LANEWISE(op) \
  friend INGOT_INLINE Quad operator op(Quad a, Quad b) { return of(a.raw op b.raw); }
  INGOT_LANEWISE(+)
  INGOT_LANEWISE(-)
  INGOT_LANEWISE(*)
  INGOT_LANEWISE(/)
  INGOT_LANEWISE(&)
  INGOT_LANEWISE(|)
  INGOT_LANEWISE(^)
  INGOT_LANEWISE(<<)
  INGOT_LANEWISE(>>)
#undef INGOT_LANEWISE

// The operands are swapped, as Helium's "less" also holds for NaN. Clang cannot be told that the mask changes.
#if defined(__clang__)
#define INGOT_CHOOSE(test) \
  __asm__("vmrs r12, p0\n vcmp." test ", %q1, %q2\n vpsel %q0, %q3, %q4\n vmsr p0, r12" INGOT_OPERANDS : "r12")
#else
#define INGOT_CHOOSE(test) __asm__("vcmp." test ", %q1, %q2\n vpsel %q0, %q3, %q4" INGOT_OPERANDS : "p0")
#endif
#define INGOT_OPERANDS : "=t"(yes.raw) : "t"(b.raw), "t"(a.raw), "t"(yes.raw), "t"(no.raw)
#define INGOT_COMPARISON(op, name, of_floats, of_signed, of_unsigned) \
  template <class V>                                                  \
  static INGOT_INLINE V name(Quad a, Quad b, V yes, V no) {           \
    if constexpr (is_floating_point_v<T>) {                           \
      INGOT_CHOOSE(of_floats);                                        \
    } else if constexpr (is_signed_v<T>) {                            \
      INGOT_CHOOSE(of_signed);                                        \
    } else {                                                          \
      INGOT_CHOOSE(of_unsigned);                                      \
    }                                                                 \
    return yes;                                                       \
  }                                                                   \
  friend INGOT_INLINE Quad<int32_t> operator op(Quad a, Quad b) { return name<Quad<int32_t>>(a, b, -1, 0); }
  INGOT_COMPARISON(<, if_less, "f32 gt", "s32 gt", "u32 hi")
  INGOT_COMPARISON(<=, if_less_equal, "f32 ge", "s32 ge", "u32 cs")
  INGOT_COMPARISON(==, if_equal, "f32 eq", "i32 eq", "i32 eq")
#undef INGOT_COMPARISON
#undef INGOT_OPERANDS
#undef INGOT_CHOOSE
};
#endif

}  // namespace ingot::rt
