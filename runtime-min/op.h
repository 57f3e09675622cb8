// What a custom operator's file includes, as <ingot/op.h>. docs/custom-operators.md is its manual.
#pragma once

#if !defined(__CUDACC_RTC__)
#include <stddef.h>
#include <stdint.h>
#endif

#ifndef INGOT_NOTE  // Ingot defines it while it reads the file. To other compilers, the annotations are nothing.
#define INGOT_NOTE(text)
#endif

#define INGOT_OP(name) INGOT_NOTE("op " name)
#define INGOT_GRADIENT(name, input) INGOT_NOTE("op " name) INGOT_NOTE("gradient " input)
#define INGOT_SHAPES(rule) INGOT_NOTE("shapes " rule)
#define INGOT_WHEN(condition) INGOT_NOTE("when " condition)
#define INGOT_TARGET(targets) INGOT_NOTE("target " targets)
#define INGOT_OPTIONS(options) INGOT_NOTE("options " options)
#define INGOT_IN_PLACE(input) INGOT_NOTE("in_place " input)

#if defined(__CUDACC__)
#define INGOT_ANYWHERE __host__ __device__
#else
#define INGOT_ANYWHERE
#endif

namespace ingot {

using Index = ptrdiff_t;
constexpr int kMostAxes = 8;

/// Has a `Yes` if the types hold the same numbers, as `int` and `long` do on some processors.
template <class T, class U,
          bool = sizeof(T) == sizeof(U) && (T(0.5F) > T(0)) == (U(0.5F) > U(0)) && (T(-1) > T(0)) == (U(-1) > U(0)) &&
                 (T(2) > T(1)) == (U(2) > U(1))>
struct Alike {};
template <class T, class U>
struct Alike<T, U, true> {
  using Yes = void;
};

/// Becomes a pointer to whichever such type the function takes.
template <class T, class Bytes>
struct Pointer {
  Bytes* elements;
  template <class U, class = typename Alike<T, U>::Yes>
  INGOT_ANYWHERE operator U*() const {  // NOLINT(google-explicit-constructor): calls do not name the type.
    return static_cast<U*>(elements);
  }
};

/// Dense and row-major. An optional input that the node leaves out has no data.
template <class T, class Bytes>
struct Span {
  T* data = nullptr;
  int rank = 0;
  Index shape[kMostAxes] = {};

  Span() = default;
  template <class U, class... Sizes, class = typename Alike<T, U>::Yes>
  INGOT_ANYWHERE Span(U* elements, Sizes... sizes)  // NOLINT(google-explicit-constructor): calls use braces.
      : data(static_cast<T*>(static_cast<Bytes*>(elements))),
        rank(sizeof...(sizes)),
        shape{static_cast<Index>(sizes)...} {}

  INGOT_ANYWHERE explicit operator bool() const { return data != nullptr; }
  /// A negative axis counts from the end.
  INGOT_ANYWHERE Index size(int axis) const { return shape[axis < 0 ? rank + axis : axis]; }
  INGOT_ANYWHERE Index size() const {
    Index count = data != nullptr ? 1 : 0;
    for (int axis = 0; axis < rank; ++axis) count *= shape[axis];
    return count;
  }
  INGOT_ANYWHERE T& operator[](Index position) const { return data[position]; }
  /// Takes one index for each axis.
  template <class... Indices>
  INGOT_ANYWHERE T& operator()(Indices... indices) const {
    Index position = 0;
    [[maybe_unused]] const Index* extent = shape;
    ((position = position * *extent++ + static_cast<Index>(indices)), ...);
    return data[position];
  }
};

template <class T>
using In = Span<const T, const void>;
template <class T>
using Out = Span<T, void>;
/// Memory in the arena whose contents matter only during the call.
template <class T>
using Scratch = Out<T>;
/// An attribute of any length, stored with the weights.
template <class T>
using Table = In<T>;
/// The position of the element that the function gives.
template <int Rank>
using At = const Index (&)[Rank];
/// Marks a parameter of a scalar function as an attribute, where it has no default to show that.
template <class T>
using Attribute = T;

/// A short attribute, such as strides.
template <class T>
struct List {
  int size;
  T items[kMostAxes];

  template <class... Items>
  INGOT_ANYWHERE constexpr List(Items... given)  // NOLINT(google-explicit-constructor): calls use braces.
      : size(sizeof...(given)), items{static_cast<T>(given)...} {}
  INGOT_ANYWHERE constexpr T operator[](Index position) const { return items[position]; }
  INGOT_ANYWHERE constexpr const T* begin() const { return items; }
  INGOT_ANYWHERE constexpr const T* end() const { return items + size; }
};

}  // namespace ingot
