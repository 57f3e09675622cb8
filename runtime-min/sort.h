// Sorting and selection. The result doubles as a heap, so no other memory is needed.
#pragma once

#include "runtime-min/core.h"

namespace ingot::rt {

/// comes_before: the order of a sort. Equal keys keep their order, and NaN counts as the largest.
template <bool Descending, class T>
INGOT_INLINE bool comes_before(const T* keys, int64_t a, int64_t b) {
  const T x = keys[Descending ? b : a], y = keys[Descending ? a : b];
  if (x < y) return true;
  if (y < x) return false;
  if constexpr (is_floating_point_v<T>) {
    if ((x == x) != (y == y)) return x == x;  // NOLINT(misc-redundant-expression): false for NaN.
  }
  return a < b;
}

/// sift_down: puts `position` into a heap that has a hole at `hole`, and whose top comes last in the order.
template <bool Descending, class T>
inline void sift_down(int64_t* heap, Index size, Index hole, int64_t position, const T* keys) {
  for (Index child = 2 * hole + 1; child < size; hole = child, child = 2 * hole + 1) {
    if (child + 1 < size && comes_before<Descending>(keys, heap[child], heap[child + 1])) ++child;
    if (!comes_before<Descending>(keys, position, heap[child])) break;
    heap[hole] = heap[child];
  }
  heap[hole] = position;
}

/// sort: for each row of `length` keys, the positions of the first `count` in order.
template <bool Descending, class T>
inline void sort(int64_t* order, const T* keys, Index rows, Index length, Index count) {
  for (; rows > 0 && count > 0; --rows, order += count, keys += length) {
    for (Index k = count; k-- > 0;) sift_down<Descending>(order, count, k, lesser(k, length - 1), keys);
    for (Index k = count; k < length; ++k) {
      if (comes_before<Descending>(keys, k, order[0])) sift_down<Descending>(order, count, 0, k, keys);
    }
    for (Index size = count - 1; size > 0; --size) {
      const int64_t moved = order[size];
      order[size] = order[0];
      sift_down<Descending>(order, size, 0, moved, keys);
    }
  }
}

}  // namespace ingot::rt
