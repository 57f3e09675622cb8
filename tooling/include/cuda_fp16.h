// Stands in for the toolkit's header while Clang reads a file.
#pragma once

#define INGOT_HALF_TYPE(Type, name)          \
  inline namespace ingot_gpu {               \
  struct Type {                              \
    unsigned short bits;                     \
    Type() = default;                        \
    Type(float);                             \
    operator float() const;                  \
  };                                         \
  Type __float2##name(float);                \
  Type __float2##name##_rn(float);           \
  float __##name##2float(Type);              \
  unsigned short __##name##_as_ushort(Type); \
  Type __ushort_as_##name(unsigned short);   \
  }

INGOT_HALF_TYPE(__half, half)
using half = __half;
