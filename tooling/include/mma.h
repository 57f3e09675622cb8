// Stands in for the toolkit's header while Clang reads a file.
#pragma once

#include <cuda_bf16.h>

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision {
using tf32 = float;
}
enum layout_t { mem_row_major, mem_col_major };

template <class Use, int M, int N, int K, class T, class Layout = void>
struct fragment {
  static constexpr int num_elements = 8;
  T x[num_elements];
};

inline void fill_fragment(...) {}
inline void load_matrix_sync(...) {}
inline void store_matrix_sync(...) {}
inline void mma_sync(...) {}
inline float __float_to_tf32(float x) { return x; }

}  // namespace nvcuda::wmma
