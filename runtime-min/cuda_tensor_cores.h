// Factors that are rounded for tensor cores. A GPU that has none for a format rounds the same, and uses its plain
// cores.
#pragma once

#include "runtime-min/cuda_product.h"

namespace ingot::rt {

/// TensorSums: a warp's part of a tile, as fragments of 16 by 16 whose factors are `Step` deep.
template <class Tile, class Factor, class Stored, int Step>
struct TensorSums {
  static constexpr int kRows = Tile::kWarpRows / 16, kColumns = Tile::kWarpColumns / 16;
  template <class Use, bool RowMajor>
  using Fragment = nvcuda::wmma::fragment<Use, 16, 16, Step, Factor,
                                          conditional_t<RowMajor, nvcuda::wmma::row_major, nvcuda::wmma::col_major>>;

  INGOT_DEVICE TensorSums() {
    INGOT_UNROLL for (int k = 0; k < kRows * kColumns; ++k) nvcuda::wmma::fill_fragment(sums[k], 0.0f);
  }

  template <class To, class From>
  static INGOT_DEVICE void read_fragment(To& to, const From& panel, int line, int k) {
    nvcuda::wmma::load_matrix_sync(to, reinterpret_cast<const Stored*>(panel.place(line, k)), From::kPitch);
  }

  INGOT_DEVICE void take(const typename Tile::Stage& stage, int row, int column, int first) {
    INGOT_UNROLL for (int k = 0; k < Tile::kSliceDepth; k += Step) {
      Fragment<nvcuda::wmma::matrix_a, Tile::Left::kAlongDepth> a[kRows];
      INGOT_UNROLL for (int m = 0; m < kRows; ++m) read_fragment(a[m], stage.left, row + 16 * m, first + k);
      INGOT_UNROLL for (int n = 0; n < kColumns; ++n) {
        Fragment<nvcuda::wmma::matrix_b, !Tile::Right::kAlongDepth> b;
        read_fragment(b, stage.right, column + 16 * n, first + k);
        INGOT_UNROLL for (int m = 0; m < kRows; ++m) {
          nvcuda::wmma::mma_sync(sums[m * kColumns + n], a[m], b, sums[m * kColumns + n]);
        }
      }
    }
  }

  INGOT_DEVICE void put(float* corner) const {
    INGOT_UNROLL for (int k = 0; k < kRows * kColumns; ++k) {
      nvcuda::wmma::store_matrix_sync(corner + 16 * (k / kColumns * Tile::kSumPitch + k % kColumns), sums[k],
                                      Tile::kSumPitch, nvcuda::wmma::mem_row_major);
    }
  }

  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, Step, float> sums[kRows * kColumns];
};

/// AsTf32: factors with 10 bits of fraction and a float's range. Ties round away from zero, as the GPU's own do.
struct AsTf32 : Exact<float> {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  template <class Tile>
  using Sums = TensorSums<Tile, nvcuda::wmma::precision::tf32, float, 8>;
#endif
  static constexpr bool kForTensorCores = true;

  // The carry would turn some NaNs into zeros.
  static INGOT_DEVICE float rounded(float x) {
    return __uint_as_float(x == x ? (__float_as_uint(x) + 0x1000U) & 0xFFFFE000U : 0x7FC00000U);
  }
};

/// AsF16: factors in half precision. Those that are stored so come as their codes.
struct AsF16 {
  using Element = uint16_t;
  using Sum = float;
  template <class Tile>
  using Sums = TensorSums<Tile, __half, __half, 16>;
  static constexpr bool kForTensorCores = true;

  static INGOT_DEVICE uint16_t rounded(float x) { return __half_as_ushort(__float2half_rn(x)); }
  static INGOT_DEVICE uint16_t rounded(uint16_t code) { return code; }
};

/// AsBf16: factors that are the upper half of a float. Those that are stored so come as their codes.
struct AsBf16 {
  using Element = uint16_t;
  using Sum = float;
  template <class Tile>
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  using Sums = TensorSums<Tile, __nv_bfloat16, __nv_bfloat16, 16>;
#else
  using Sums = CoreSums<Tile>;
#endif
  static constexpr bool kForTensorCores = true;

  static INGOT_DEVICE uint16_t rounded(float x) { return __bfloat16_as_ushort(__float2bfloat16_rn(x)); }
  static INGOT_DEVICE uint16_t rounded(uint16_t code) { return code; }
  static INGOT_DEVICE float value(uint16_t code) { return __uint_as_float(uint32_t{code} << 16U); }
};

}  // namespace ingot::rt
