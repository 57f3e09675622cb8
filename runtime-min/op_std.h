// What a custom operator on CUDA finds in `std`, whose own functions are for the host. Its namespace gets that name as
// it is copied.
#pragma once

namespace std {
#if defined(__CUDACC_RTC__)  // NVRTC has these, but not in `std`.
using ::abs, ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atan2, ::atanh, ::cbrt, ::ceil, ::copysign, ::cos, ::cosh,
    ::erf, ::erfc, ::exp, ::exp2, ::expm1, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::fmod, ::frexp, ::hypot, ::isfinite,
    ::isinf, ::isnan, ::ldexp, ::lgamma, ::log, ::log1p, ::log2, ::log10, ::lrint, ::lround, ::memcpy, ::memset, ::modf,
    ::nearbyint, ::pow, ::remainder, ::rint, ::round, ::signbit, ::sin, ::sinh, ::sqrt, ::tan, ::tanh, ::tgamma,
    ::trunc;
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::ptrdiff_t, ::size_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
#endif
}  // namespace std

namespace ingot {

using namespace ::std;

// The names are in parentheses, in case they are also macros.
template <class T>
INGOT_ANYWHERE constexpr T(min)(T a, T b) {
  return b < a ? b : a;
}
template <class T>
INGOT_ANYWHERE constexpr T(max)(T a, T b) {
  return a < b ? b : a;
}
template <class T>
INGOT_ANYWHERE constexpr T clamp(T x, T low, T high) {
  return x < low ? low : high < x ? high : x;
}
template <class T>
INGOT_ANYWHERE void swap(T& a, T& b) {
  const T first = a;
  a = b;
  b = first;
}

template <class T, size_t Size>
struct array {
  T items[Size];

  INGOT_ANYWHERE constexpr size_t size() const { return Size; }
  INGOT_ANYWHERE constexpr T& operator[](size_t position) { return items[position]; }
  INGOT_ANYWHERE constexpr const T& operator[](size_t position) const { return items[position]; }
  INGOT_ANYWHERE constexpr T* data() { return items; }
  INGOT_ANYWHERE constexpr const T* data() const { return items; }
  INGOT_ANYWHERE constexpr T* begin() { return items; }
  INGOT_ANYWHERE constexpr const T* begin() const { return items; }
  INGOT_ANYWHERE constexpr T* end() { return items + Size; }
  INGOT_ANYWHERE constexpr const T* end() const { return items + Size; }
};
template <class T, class... More>
array(T, More...) -> array<T, 1 + sizeof...(More)>;

template <class T>
struct numeric_limits {
  static constexpr bool is_signed = T(-1) < T(0);
  INGOT_ANYWHERE static constexpr T(max)() { return T(~0ULL >> (64 - 8 * sizeof(T) + is_signed)); }
  INGOT_ANYWHERE static constexpr T(min)() { return T(~(max)()); }
  INGOT_ANYWHERE static constexpr T lowest() { return (min)(); }
};
template <>
struct numeric_limits<float> {
  INGOT_ANYWHERE static constexpr float(max)() { return 0x1.fffffep127F; }
  INGOT_ANYWHERE static constexpr float(min)() { return 0x1p-126F; }
  INGOT_ANYWHERE static constexpr float lowest() { return -(max)(); }
  INGOT_ANYWHERE static constexpr float epsilon() { return 0x1p-23F; }
  INGOT_ANYWHERE static constexpr float infinity() { return __builtin_bit_cast(float, 0x7F800000U); }
  INGOT_ANYWHERE static constexpr float quiet_NaN() { return __builtin_bit_cast(float, 0x7FC00000U); }
};
template <>
struct numeric_limits<double> {
  INGOT_ANYWHERE static constexpr double(max)() { return 0x1.fffffffffffffp1023; }
  INGOT_ANYWHERE static constexpr double(min)() { return 0x1p-1022; }
  INGOT_ANYWHERE static constexpr double lowest() { return -(max)(); }
  INGOT_ANYWHERE static constexpr double epsilon() { return 0x1p-52; }
  INGOT_ANYWHERE static constexpr double infinity() { return __builtin_bit_cast(double, 0x7FFULL << 52); }
  INGOT_ANYWHERE static constexpr double quiet_NaN() { return __builtin_bit_cast(double, 0xFFFULL << 51); }
};

}  // namespace ingot
