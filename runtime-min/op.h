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

/// Dense and row-major. An optional input that the node leaves out has no data.
template <class T, class Bytes>
struct Span {
  T* data = nullptr;
  int rank = 0;
  Index shape[kMostAxes] = {};

  Span() = default;
  template <class... Sizes>
  INGOT_ANYWHERE Span(Bytes* elements, Sizes... sizes)  // NOLINT(google-explicit-constructor): calls use braces.
      : data(static_cast<T*>(elements)), rank(sizeof...(sizes)), shape{static_cast<Index>(sizes)...} {}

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
