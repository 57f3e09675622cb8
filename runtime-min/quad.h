// The vector type on Helium.
#pragma once

#include "runtime-min/core.h"

namespace ingot::rt {

/// Quad: one of Helium's registers. GCC 12 miscompiles comparisons of its own vectors there, so these are assembly.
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

#define INGOT_CHOOSE(comparison)                              \
  __asm__(comparison ", %q1, %q2\n vpsel %q0, %q3, %q4"       \
          : "=t"(yes.raw)                                     \
          : "t"(a.raw), "t"(b.raw), "t"(yes.raw), "t"(no.raw) \
          : INGOT_PREDICATE)
#define INGOT_COMPARISON(op, name, of_floats, of_signed, of_unsigned) \
  template <class V>                                                  \
  static INGOT_INLINE V name(Quad b, Quad a, V yes, V no) {           \
    if constexpr (is_floating_point_v<T>) {                           \
      INGOT_CHOOSE("vcmp.f32 " of_floats);                            \
    } else if constexpr (is_signed_v<T>) {                            \
      INGOT_CHOOSE("vcmp." of_signed);                                \
    } else {                                                          \
      INGOT_CHOOSE("vcmp." of_unsigned);                              \
    }                                                                 \
    return yes;                                                       \
  }                                                                   \
  friend INGOT_INLINE Quad<int32_t> operator op(Quad a, Quad b) { return name<Quad<int32_t>>(a, b, -1, 0); }
  // The operands are swapped, as Helium's "less" also holds for NaN.
  INGOT_COMPARISON(<, if_less, "gt", "s32 gt", "u32 hi")
  INGOT_COMPARISON(<=, if_less_equal, "ge", "s32 ge", "u32 cs")
  INGOT_COMPARISON(==, if_equal, "eq", "i32 eq", "i32 eq")
#undef INGOT_COMPARISON
#undef INGOT_CHOOSE
};
#endif

}  // namespace ingot::rt
