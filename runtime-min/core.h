// Standard headers, compiler hints, type traits and index arithmetic.
#pragma once

#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("abs")
#undef min
#undef max
#undef abs
#include <stddef.h>
#include <stdint.h>

// Firmware is often built without the C++ library, or freestanding. GCC and Clang then still know these.
#if defined(__GNUC__)
#define INGOT_LIBC(function) __builtin_##function
#define INGOT_INFINITY __builtin_inff()
#define INGOT_NAN __builtin_nanf("")
#else
#include <math.h>
#include <string.h>
#define INGOT_LIBC(function) ::function
#define INGOT_INFINITY INFINITY
#define INGOT_NAN NAN
#endif

// The widest vector of floats that this build has instructions for. Wider ones are plain arrays. Where a pragma
// turns instructions on, a macro INGOT_WITH_... says so.
#if !defined(__GNUC__) || defined(INGOT_PLAIN)
#define INGOT_LANES 1
#elif defined(INGOT_WITH_AVX512F) || \
    (defined(__AVX512F__) && defined(__AVX512VL__) && defined(__AVX512DQ__) && defined(__FMA__))
#define INGOT_LANES 16
#include <immintrin.h>
#elif defined(INGOT_WITH_AVX2) || (defined(__AVX2__) && defined(__FMA__))
#define INGOT_LANES 8
#include <immintrin.h>
#elif defined(__SSE2__)
#define INGOT_LANES 4
#include <emmintrin.h>
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define INGOT_LANES 4
#define INGOT_NEON
#include <arm_neon.h>
#elif defined(__ARM_NEON) || (defined(__ARM_FEATURE_MVE) && __ARM_FEATURE_MVE >= 3)
#define INGOT_LANES 4
#else
#define INGOT_LANES 1
#endif
#pragma pop_macro("abs")
#pragma pop_macro("max")
#pragma pop_macro("min")

// Before it allocates registers, GCC would move a tile's loads so far up that they push its sums out to the stack.
#if defined(INGOT_NEON) && defined(INGOT_TUNED_LANES) && !defined(__clang__) && __GNUC__ >= 12
#pragma GCC optimize("no-schedule-insns")
#endif

// x86's sums of products of bytes, which have two encodings.
#if INGOT_LANES >= 16 && (defined(__AVX512VNNI__) || defined(INGOT_WITH_AVX512VNNI))
#define INGOT_VNNI ""
#elif INGOT_LANES == 8 && (defined(__AVXVNNI__) || defined(INGOT_WITH_AVXVNNI)) && !defined(__AVX512F__)
#define INGOT_VNNI "%{vex%} "
#endif

#if INGOT_LANES >= 16 && (defined(__AVX512BF16__) || defined(INGOT_WITH_AVX512BF16))
#define INGOT_BF16
#endif

// What a Cortex-M has: loads from any address, the DSP extension, Helium; or only 16-bit instructions.
#if defined(__ARM_FEATURE_UNALIGNED) || defined(__x86_64__)
#define INGOT_UNALIGNED 1
#else
#define INGOT_UNALIGNED 0
#endif
#if defined(__GNUC__) && !defined(INGOT_PLAIN) && defined(__thumb2__) && defined(__ARM_FEATURE_SIMD32) && \
    INGOT_UNALIGNED
#define INGOT_DSP 1
#else
#define INGOT_DSP 0
#endif
#if INGOT_DSP && defined(__ARM_FEATURE_MVE)
#define INGOT_HELIUM 1
#else
#define INGOT_HELIUM 0
#endif
#if defined(__thumb__) && !defined(__thumb2__)
#define INGOT_THUMB_1 1
#else
#define INGOT_THUMB_1 0
#endif

// Clang warns of a function that is called only by templates which a file does not use.
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define INGOT_INLINE inline __attribute__((always_inline, unused))
#elif defined(__GNUC__)
#define INGOT_INLINE inline __attribute__((unused))
#else
#define INGOT_INLINE inline
#endif

// Unrolling keeps a tile in registers. Source tuned for wider vectors than this build has would only build slowly.
#if !defined(INGOT_TUNED_LANES) || INGOT_LANES < INGOT_TUNED_LANES
#define INGOT_UNROLL
#elif defined(__clang__)
#define INGOT_UNROLL _Pragma("unroll")
#else
#define INGOT_UNROLL _Pragma("GCC unroll 32")
#endif

#if defined(__GNUC__)
#define INGOT_ROLLED _Pragma("GCC unroll 1")
#define INGOT_UNROLL_4 _Pragma("GCC unroll 4")
#define INGOT_ALIGNED(pointer) __builtin_assume_aligned(pointer, 4)
#else
#define INGOT_ROLLED
#define INGOT_UNROLL_4
#define INGOT_ALIGNED(pointer) (pointer)
#endif

// Kernels stay apart: that builds faster, and lets them use the same arena bytes as different types.
#if defined(__GNUC__)
#define INGOT_KERNEL __attribute__((noinline))
#else
#define INGOT_KERNEL
#endif

#if defined(__GNUC__)
#define INGOT_PREFETCH(address) __builtin_prefetch(address)
#define INGOT_LIKELY(condition) __builtin_expect(condition, true)
#else
#define INGOT_LIKELY(condition) (condition)
#define INGOT_PREFETCH(address) static_cast<void>(address)
#endif

namespace ingot::rt {

/// INGOT_FROM_LIBM: defines `name` for floats and for doubles.
#define INGOT_FROM_LIBM(name, function)           \
  template <class T, class... More>               \
  INGOT_INLINE T name(T x, More... more) {        \
    if constexpr (sizeof(T) == sizeof(float)) {   \
      return INGOT_LIBC(function##f)(x, more...); \
    } else {                                      \
      return INGOT_LIBC(function)(x, more...);    \
    }                                             \
  }

/// is_same_v: whether two types are one.
template <class A, class B>
inline constexpr bool is_same_v = false;
template <class T>
inline constexpr bool is_same_v<T, T> = true;

/// is_one_of: whether T is any of the others.
template <class T, class... Others>
constexpr bool is_one_of = (is_same_v<T, Others> || ...);

/// is_floating_point_v: float or double.
template <class T>
constexpr bool is_floating_point_v = is_one_of<T, float, double>;

/// is_unsigned_v: an unsigned integer, or bool.
template <class T>
constexpr bool is_unsigned_v =
    is_one_of<T, bool, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>;

/// is_signed_v: a signed integer, or a float.
template <class T>
constexpr bool is_signed_v = is_one_of<T, signed char, short, int, long, long long, float, double>;

/// is_arithmetic_v: one number.
template <class T>
constexpr bool is_arithmetic_v = is_signed_v<T> || is_unsigned_v<T>;

/// is_integral_v: an integer, or bool.
template <class T>
constexpr bool is_integral_v = is_arithmetic_v<T> && !is_floating_point_v<T>;

/// is_class_v: a struct.
template <class T>
constexpr bool is_class_v = __is_class(T);

/// conditional_t: A if the condition holds, and otherwise B.
template <bool Condition, class A, class B>
struct Conditional {
  using Type = A;
};
template <class A, class B>
struct Conditional<false, A, B> {
  using Type = B;
};
template <bool Condition, class A, class B>
using conditional_t = typename Conditional<Condition, A, B>::Type;

/// highest_of: the greatest value of an integer type.
template <class T>
constexpr T highest_of = static_cast<T>(~uint64_t{0} >> (64 - 8 * sizeof(T) + (is_signed_v<T> ? 1 : 0)));

/// lowest_of: the least value of an integer type.
template <class T>
constexpr T lowest_of = is_signed_v<T> ? static_cast<T>(~highest_of<T>) : T{};

/// Index: a position, size or address.
#if defined(INGOT_WIDE_INDICES)
using Index = int64_t;
#elif defined(INGOT_CUDA)
using Index = int32_t;
#else
using Index = ptrdiff_t;
#endif

/// floor_div: rounds down. The divisor is positive.
INGOT_INLINE Index floor_div(Index a, Index divisor) { return a / divisor - (a % divisor < 0 ? 1 : 0); }

/// floor_mod: never negative. The divisor is positive.
INGOT_INLINE Index floor_mod(Index a, Index divisor) { return a % divisor + (a % divisor < 0 ? divisor : 0); }

/// lesser: of two indices.
INGOT_INLINE Index lesser(Index a, Index b) { return a < b ? a : b; }

/// greater: of two indices.
INGOT_INLINE Index greater(Index a, Index b) { return a < b ? b : a; }

/// copy_memory: memcpy.
INGOT_INLINE void copy_memory(void* to, const void* from, size_t bytes) { INGOT_LIBC(memcpy)(to, from, bytes); }

/// read: a value from memory of any type and alignment.
template <class T>
INGOT_INLINE T read(const void* from) {
  T value;
  copy_memory(static_cast<void*>(&value), from, sizeof value);
  return value;
}

/// at: the elements that start `offset` bytes into the arena.
template <class T>
INGOT_INLINE T* at(void* arena, ptrdiff_t offset) {
  void* const start = static_cast<unsigned char*>(arena) + offset;
  return static_cast<T*>(start);
}

/// weights: the elements in an array of bytes.
template <class T>
INGOT_INLINE const T* weights(const void* bytes) {
  return static_cast<const T*>(bytes);
}

/// bits_as: the same bits as another type.
template <class To, class From>
INGOT_INLINE To bits_as(const From& value) {
  static_assert(sizeof(To) == sizeof(From));
  return read<To>(static_cast<const void*>(&value));
}

/// within: whether an integer of any type lies in lo to hi.
template <class T>
INGOT_INLINE bool within(T value, int64_t lo, int64_t hi) {
  const auto wide = static_cast<int64_t>(value);
  return wide >= lo && wide <= hi && (is_signed_v<T> || wide >= 0);
}

/// checked: a subscript. One that is out of range clears `valid` and becomes 0, which is safe to read: the
// caller has made sure that the axis is not empty.
template <class T>
INGOT_INLINE Index checked(T subscript, Index extent, bool& valid) {
  if (INGOT_LIKELY(within(subscript, 0, extent - 1))) return static_cast<Index>(subscript);
  valid = false;
  return 0;
}

}  // namespace ingot::rt
