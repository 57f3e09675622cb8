// The vector type. Whatever takes a vector `V` also takes a single number.
#pragma once

#include "runtime-min/quad.h"

namespace ingot::rt {

/// Lanes: a vector as a plain array, for widths that the processor lacks. Comparisons give -1 or 0 in each lane.
#if defined(INGOT_CUDA)
template <class T, int N>
struct Lanes;
#else
template <class T, int N>
struct Lanes {
  T lane[static_cast<size_t>(N)];

  Lanes() = default;
  Lanes(T value) {  // NOLINT(google-explicit-constructor): numbers mix with vectors.
    for (T& element : lane) element = value;
  }
  INGOT_INLINE T& operator[](Index k) { return lane[k]; }
  INGOT_INLINE const T& operator[](Index k) const { return lane[k]; }

#define INGOT_LANEWISE(op, Result, value)                                 \
  friend Lanes<Result, N> operator op(const Lanes & a, const Lanes & b) { \
    Lanes<Result, N> result;                                              \
    for (int k = 0; k < N; ++k) result[k] = value(a[k] op b[k]);          \
    return result;                                                        \
  }
  INGOT_LANEWISE(+, T, static_cast<T>)
  INGOT_LANEWISE(-, T, static_cast<T>)
  INGOT_LANEWISE(*, T, static_cast<T>)
  INGOT_LANEWISE(/, T, static_cast<T>)
  INGOT_LANEWISE(&, T, static_cast<T>)
  INGOT_LANEWISE(|, T, static_cast<T>)
  INGOT_LANEWISE(^, T, static_cast<T>)
  INGOT_LANEWISE(<<, T, static_cast<T>)
  INGOT_LANEWISE(>>, T, static_cast<T>)
  INGOT_LANEWISE(<, int32_t, -static_cast<int32_t>)
  INGOT_LANEWISE(<=, int32_t, -static_cast<int32_t>)
  INGOT_LANEWISE(==, int32_t, -static_cast<int32_t>)
#undef INGOT_LANEWISE
};
#endif

/// is_native: whether N lanes are one of the processor's registers.
template <int N>
constexpr bool is_native = N >= 4 && N <= INGOT_LANES;

/// VectorOf: N elements of T, in a register where there is one that wide.
template <class T, int N, bool = is_native<N>>
struct VectorOf {
  using Type = conditional_t<N == 1, T, Lanes<T, N>>;
};
#if INGOT_HELIUM
template <class T, int N>
struct VectorOf<T, N, true> {
  using Type = Quad<T>;
};
#elif INGOT_LANES > 1
template <class T, int N>
struct VectorOf<T, N, true> {
  typedef T Type __attribute__((vector_size(sizeof(T) * N)));  // NOLINT(modernize-use-using): GCC needs a typedef.
};
#endif

/// Vec: N floats.
template <int N>
using Vec = typename VectorOf<float, N>::Type;

/// lanes_of: how many elements V holds.
template <class V>
constexpr int lanes_of = is_arithmetic_v<V> ? 1 : static_cast<int>(sizeof(V)) / 4;

/// Like: as many T as V has lanes.
template <class T, class V>
using Like = typename VectorOf<T, lanes_of<V>>::Type;

/// Ints: N integers of up to 32 bits, each widened to a lane. As bools, they are -1 or 0.
template <int N>
using Ints = typename VectorOf<int32_t, N>::Type;

/// first_of: lane 0.
template <class V>
INGOT_INLINE auto first_of(V x) {
  if constexpr (lanes_of<V> == 1) {
    return x;
  } else {
    return x[0];
  }
}

/// Element: the type of one lane.
template <class V>
using Element = decltype(first_of(V{}));

/// floats_in: how many lanes V has, if they are floats.
template <class V>
constexpr int floats_in = is_same_v<Element<V>, float> ? lanes_of<V> : 0;

/// is_integer_register: whether V is one of the compiler's own vectors of integers.
template <class V>
constexpr bool is_integer_register = lanes_of<V> > 1 && !is_class_v<V> && is_integral_v<Element<V>>;

/// splat: one value in every lane.
template <class V, class T>
INGOT_INLINE V splat(T value) {
  if constexpr (is_same_v<T, bool> && lanes_of<V> > 1) {
    return V{} - static_cast<int32_t>(value);
  } else {
    return static_cast<V>(static_cast<Element<V>>(value) - V{});  // Unlike adding zero, this keeps -0.
  }
}

/// each_lane: the vector whose lane k is `element(k)`.
template <class V, class Element>
INGOT_INLINE V each_lane(Element element) {
  if constexpr (lanes_of<V> == 1) {
    return element(0);
#if INGOT_HELIUM
  } else if constexpr (is_native<lanes_of<V>>) {
    return V::of(typename V::Raw{element(0), element(1), element(2), element(3)});
#endif
  } else {
    V result{};
    for (int k = 0; k < lanes_of<V>; ++k) result[k] = element(k);
    return result;
  }
}

/// ramp: `first + k * step` in lane k.
template <int N>
INGOT_INLINE Ints<N> ramp(Index first, int32_t step) {
  return each_lane<Ints<N>>([=](int k) { return k * step; }) + static_cast<int32_t>(first);
}

/// select: `a` where the condition holds, `b` elsewhere.
template <class Condition, class V>
INGOT_INLINE V select(Condition condition, V a, V b) {
  if constexpr (INGOT_HELIUM != 0 && is_native<lanes_of<Condition>>) {
    return Condition::if_equal(condition, 0, b, a);
  } else if constexpr (is_class_v<Condition>) {
    return each_lane<V>([&](int k) { return condition[k] ? a[k] : b[k]; });
  } else {
    return condition ? a : b;
  }
}

/// convert: each lane as a T, which must be able to hold it.
template <class T, class V>
INGOT_INLINE Like<T, V> convert(V x) {
  if constexpr (lanes_of<V> == 1) {
    return static_cast<T>(x);
#if INGOT_HELIUM
  } else if constexpr (is_native<lanes_of<V>>) {
    // GCC 12 would convert one lane at a time.
    Quad<T> result;
    if constexpr (is_floating_point_v<T> == (floats_in<V> > 0)) {
      result = bits_as<Quad<T>>(x);
    } else if constexpr (is_same_v<T, float> && is_same_v<Element<V>, int32_t>) {
      __asm__("vcvt.f32.s32 %q0, %q1" : "=t"(result.raw) : "t"(x.raw));
    } else if constexpr (is_same_v<T, int32_t>) {
      __asm__("vcvt.s32.f32 %q0, %q1" : "=t"(result.raw) : "t"(x.raw));
    } else {
      result.raw = __builtin_convertvector(x.raw, typename Quad<T>::Raw);
    }
    return result;
#elif INGOT_LANES > 1
  } else if constexpr (is_native<lanes_of<V>>) {
    return __builtin_convertvector(x, Like<T, V>);
#endif
  } else {
    return each_lane<Like<T, V>>([&](int k) { return static_cast<T>(x[k]); });
  }
}

/// mul_add: a * b + c, in one instruction where there is one.
template <class V>
INGOT_INLINE V mul_add(V a, V b, V c) {
#if INGOT_LANES >= 16
  if constexpr (floats_in<V> == 16) return _mm512_fmadd_ps(a, b, c);
#endif
#if INGOT_LANES >= 8
  if constexpr (floats_in<V> == 8) return _mm256_fmadd_ps(a, b, c);
  if constexpr (floats_in<V> == 4) return _mm_fmadd_ps(a, b, c);
#endif
#if defined(INGOT_NEON)
  if constexpr (floats_in<V> == 4) return vfmaq_f32(c, a, b);
#endif
#if INGOT_HELIUM
  if constexpr (is_native<floats_in<V>>) {
    __asm__("vfma.f32 %q0, %q1, %q2" : "+t"(c.raw) : "t"(a.raw), "t"(b.raw));
    return c;
  }
#endif
  return a * b + c;
}

/// scale_add: as `mul_add`, where b is one number. Helium multiplies by it without filling a vector.
template <class V>
INGOT_INLINE V scale_add(V a, Element<V> b, V c) {
#if INGOT_HELIUM
  if constexpr (is_native<floats_in<V>>) {
    __asm__("vfma.f32 %q0, %q1, %2" : "+t"(c.raw) : "t"(a.raw), "r"(b));
    return c;
  }
#endif
  return mul_add(a, splat<V>(b), c);
}

/// is_known_splat: whether the compiler knows that every lane holds one number.
template <class V>
INGOT_INLINE bool is_known_splat([[maybe_unused]] V x) {
#if INGOT_HELIUM
  if constexpr (is_same_v<V, Quad<int32_t>>) {
    const int32_t differences = (x[0] ^ x[1]) | (x[0] ^ x[2]) | (x[0] ^ x[3]);
    return __builtin_constant_p(differences) && differences == 0;
  }
#endif
  return false;
}

/// at_least: the greater of x and `limit`. A NaN in x stays; one in `limit` may be ignored.
template <class V>
INGOT_INLINE V at_least(V x, V limit) {
#if INGOT_LANES >= 16
  // GCC 12 warns of an uninitialized value inside the unmasked forms.
  if constexpr (floats_in<V> == 16) return _mm512_maskz_max_ps(0xFFFF, limit, x);
#endif
#if INGOT_LANES >= 8
  if constexpr (floats_in<V> == 8) return _mm256_max_ps(limit, x);
#endif
#if INGOT_LANES >= 4 && defined(__SSE2__)
  if constexpr (floats_in<V> == 4) return _mm_max_ps(limit, x);
#endif
#if defined(INGOT_NEON)
  if constexpr (floats_in<V> == 4) return vmaxq_f32(x, limit);
#endif
#if INGOT_HELIUM
  if constexpr (is_native<floats_in<V>>) {
    return V::if_less(x, limit, limit, x);
  } else if constexpr (is_same_v<V, Quad<int32_t>>) {
    __asm__("vmax.s32 %q0, %q1, %q2" : "=t"(x.raw) : "t"(x.raw), "t"(limit.raw));
    return x;
  }
#endif
  // GCC 12 finds the instruction only where the whole choice is one expression.
  if constexpr (is_integer_register<V>) return x < limit ? limit : x;
  return select(x < limit, limit, x);
}

/// at_most: the lesser of x and `limit`. A NaN in x stays; one in `limit` may be ignored.
template <class V>
INGOT_INLINE V at_most(V x, V limit) {
#if INGOT_LANES >= 16
  if constexpr (floats_in<V> == 16) return _mm512_maskz_min_ps(0xFFFF, limit, x);
#endif
#if INGOT_LANES >= 8
  if constexpr (floats_in<V> == 8) return _mm256_min_ps(limit, x);
#endif
#if INGOT_LANES >= 4 && defined(__SSE2__)
  if constexpr (floats_in<V> == 4) return _mm_min_ps(limit, x);
#endif
#if defined(INGOT_NEON)
  if constexpr (floats_in<V> == 4) return vminq_f32(x, limit);
#endif
#if INGOT_HELIUM
  if constexpr (is_native<floats_in<V>>) {
    return V::if_less(limit, x, limit, x);
  } else if constexpr (is_same_v<V, Quad<int32_t>>) {
    __asm__("vmin.s32 %q0, %q1, %q2" : "=t"(x.raw) : "t"(x.raw), "t"(limit.raw));
    return x;
  }
#endif
  if constexpr (is_integer_register<V>) return limit < x ? limit : x;
  return select(limit < x, limit, x);
}

/// libm_sqrt: of one number.
INGOT_FROM_LIBM(libm_sqrt, sqrt)

/// sqrt: the square root.
template <class V>
INGOT_INLINE V sqrt(V x) {
#if INGOT_LANES >= 16
  if constexpr (lanes_of<V> == 16) return _mm512_maskz_sqrt_ps(0xFFFF, x);
#endif
#if INGOT_LANES >= 8
  if constexpr (lanes_of<V> == 8) return _mm256_sqrt_ps(x);
#endif
#if INGOT_LANES >= 4 && defined(__SSE2__)
  if constexpr (lanes_of<V> == 4) return _mm_sqrt_ps(x);
#endif
#if defined(INGOT_NEON)
  if constexpr (lanes_of<V> == 4) return vsqrtq_f32(x);
#endif
  if constexpr (lanes_of<V> == 1) {
    return libm_sqrt(x);
  } else {
    return each_lane<V>([&](int k) { return libm_sqrt(x[k]); });
  }
}

/// first_lanes: x in the first `count` lanes, `rest` in the others.
template <class V>
INGOT_INLINE V first_lanes(V x, Index count, Element<V> rest) {
  return select(ramp<lanes_of<V>>(0, 1) < static_cast<int32_t>(count), x, splat<V>(rest));
}

/// fold_lanes: all lanes combined into one number, by halves.
template <class V, class Combine>
INGOT_INLINE Element<V> fold_lanes(V x, Combine combine) {
  if constexpr (lanes_of<V> == 4 && !is_class_v<V>) {
    // Of single numbers, a maximum would be a branch that data makes unpredictable.
    const V pairs = combine(x, V{x[2], x[3], x[2], x[3]});
    return combine(pairs, V{pairs[1], pairs[1], pairs[1], pairs[1]})[0];
  } else if constexpr (lanes_of<V> == 4) {
    return combine(combine(x[0], x[2]), combine(x[1], x[3]));
  } else {
    using Half = typename VectorOf<Element<V>, lanes_of<V> / 2>::Type;
    const auto* bytes = reinterpret_cast<const unsigned char*>(&x);
    return fold_lanes(combine(read<Half>(bytes), read<Half>(bytes + sizeof(Half))), combine);
  }
}

}  // namespace ingot::rt
