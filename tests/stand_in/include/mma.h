// Tensor cores: matrices whose elements are spread over the lanes of a warp.
#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"

namespace nvcuda::wmma {

struct matrix_a {};
struct matrix_b {};
struct accumulator {};
struct row_major {};
struct col_major {};
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32 {};
}  // namespace precision

/// How an element is held in memory, what it is worth, and the depth of a product.
template <class T>
struct Element;

template <>
struct Element<float> {
  using Stored = float;
  static float value(float x) { return x; }
};

template <>
struct Element<__half> {
  using Stored = __half;
  static constexpr int kDepth = 16;
  static float value(__half x) { return __half2float(x); }
};

#if __CUDA_ARCH__ >= 800
template <>
struct Element<__nv_bfloat16> {
  using Stored = __nv_bfloat16;
  static constexpr int kDepth = 16;
  static float value(__nv_bfloat16 x) { return __bfloat162float(x); }
};

template <>
struct Element<precision::tf32> {
  using Stored = float;
  static constexpr int kDepth = 8;
  static float value(float x) { return __uint_as_float(__float_as_uint(x) & ~0x1FFFU); }
};

inline float __float_to_tf32(float x) {
  return __builtin_isnan(x) ? x : Element<precision::tf32>::value(__uint_as_float(__float_as_uint(x) + 0x1000));
}
#endif

template <class Use, int M, int N, int K, class T, class Layout = void>
struct fragment {
  static_assert(M == 16 && N == 16, "the stand-in has only square fragments");
  static constexpr unsigned kRows = __is_same(Use, matrix_b) ? K : M, kColumns = __is_same(Use, matrix_a) ? K : N;
  static constexpr int num_elements = kRows * kColumns / stand_in::kLanes;

  /// Where this lane's k-th element is in memory.
  static size_t offset(int k, unsigned stride, layout_t layout) {
    const size_t element = stand_in::element_held(static_cast<unsigned>(k));
    const size_t row = element / kColumns, column = element % kColumns;
    return layout == mem_row_major ? row * stride + column : column * stride + row;
  }

  float x[num_elements];
};

template <class Fragment>
void fill_fragment(Fragment& matrix, float value) {
  for (float& element : matrix.x) element = value;
}

template <class Use, int M, int N, int K, class T, class Layout>
void load_matrix_sync(fragment<Use, M, N, K, T, Layout>& matrix, const typename Element<T>::Stored* start,
                      unsigned stride, layout_t layout = __is_same(Layout, col_major) ? mem_col_major : mem_row_major) {
  stand_in::meet_at_matrix(start, stride * sizeof *start);
  for (int k = 0; k < matrix.num_elements; ++k)
    matrix.x[k] = Element<T>::value(start[matrix.offset(k, stride, layout)]);
}

template <int M, int N, int K>
void store_matrix_sync(float* start, const fragment<accumulator, M, N, K, float>& matrix, unsigned stride,
                       layout_t layout) {
  stand_in::meet_at_matrix(start, stride * sizeof *start);
  for (int k = 0; k < matrix.num_elements; ++k) start[matrix.offset(k, stride, layout)] = matrix.x[k];
}

template <int M, int N, int K, class T, class LayoutA, class LayoutB>
void mma_sync(fragment<accumulator, M, N, K, float>& result, const fragment<matrix_a, M, N, K, T, LayoutA>& a,
              const fragment<matrix_b, M, N, K, T, LayoutB>& b, const fragment<accumulator, M, N, K, float>& addend) {
  static_assert(K == Element<T>::kDepth);
  result = addend;
  stand_in::multiply_matrices(result.x, a.x, b.x, K);
}

}  // namespace nvcuda::wmma
