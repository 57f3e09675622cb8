// Sums of products on a GPU. Generated functions read the factors and finish the sums, so these routines know nothing
// of windows, padding, layouts or bounds.
#pragma once

#include "runtime-min/cuda.h"
#include "runtime-min/cuda_tile_shape.h"

namespace ingot::rt {

/// INGOT_UNROLL_BY: a loop's loads are in flight for so many trips at once.
#if defined(__NVCC__) || defined(__CUDACC_RTC__)
#define INGOT_PRAGMA(text) _Pragma(#text)
#define INGOT_UNROLL_BY(trips) INGOT_PRAGMA(unroll trips)
#else
#define INGOT_UNROLL_BY(trips)
#endif

/// add_product: sum + a * b. Floats are rounded once, and integers wrap.
template <class T>
INGOT_DEVICE T add_product(T sum, T a, T b) {
  if constexpr (is_same_v<T, float>) {
    return fmaf(a, b, sum);
  } else {
    return add(sum, mul(a, b));
  }
}

/// thread_number: within the block, in 32 bits however wide an index is.
INGOT_DEVICE int thread_number() { return static_cast<int>(thread_in_block()); }

/// add_slices: leaves in the thread of slice 0 the sums of all that work on one item, added in a fixed order.
// The slices of an item are either adjacent threads, or as far apart as they can be.
template <int Slices, bool Adjacent, class T, int Width, int Rows>
INGOT_DEVICE void add_slices(Pack<T, Width> (&sums)[Rows], [[maybe_unused]] void* shared) {
  constexpr int kItems = kBlockThreads / Slices, kStride = Adjacent ? 1 : kItems;
  constexpr int kInWarp = Adjacent ? (Slices < 32 ? Slices : 32) : (kItems < 32 ? 32 / kItems : 1);
  INGOT_UNROLL for (int k = 0; k < Rows * Width; ++k) {
    T& sum = sums[k / Width].at[k % Width];
    sum = across_lanes<kInWarp, kStride>(sum, [](T a, T b) { return add(a, b); });
  }
  if constexpr (Slices > kInWarp) {
    const int thread = thread_number(), slice = thread / kStride % Slices;
    const int item = Adjacent ? thread / Slices : thread % kItems;
    const auto part = [&](int number, int row) -> Pack<T, Width>& {
      return static_cast<Pack<T, Width>*>(shared)[((number - 1) * Rows + row) * kItems + item];
    };
    if (slice > 0 && slice % kInWarp == 0) {
      INGOT_UNROLL for (int row = 0; row < Rows; ++row) part(slice / kInWarp, row) = sums[row];
    }
    __syncthreads();
    if (slice > 0) return;
    INGOT_UNROLL for (int k = Rows; k < Rows * Slices / kInWarp; ++k) {
      const Pack<T, Width> more = part(k / Rows, k % Rows);
      INGOT_UNROLL for (int n = 0; n < Width; ++n) sums[k % Rows].at[n] = add(sums[k % Rows].at[n], more.at[n]);
    }
  }
}

/// Place: in a tile's factor, a row or column, and a position within a step. The one that loads run along counts runs.
struct Place {
  Index line, step, k;
};

/// Panel: one factor's part of a step in shared memory. It lies as it does in global memory, so nothing is transposed.
template <class Number, int Lines, int Depth, bool AlongDepth, int Pitch>
struct alignas(32) Panel {
  static constexpr bool kAlongDepth = AlongDepth;
  static constexpr int kInner = AlongDepth ? Depth : Lines, kOuter = AlongDepth ? Lines : Depth, kPitch = Pitch;
  using Element = typename Number::Element;

  // A thread's share of the next step, in registers while the block works on this one.
  template <class Run>
  struct Share {
    static constexpr int kWidth = sizeof(Run::at) / sizeof(Run::at[0]), kAcross = kInner / kWidth;
    static constexpr int kDown = kBlockThreads / kAcross, kRuns = (kOuter + kDown - 1) / kDown;

    template <class Read>
    INGOT_DEVICE void fetch(Read read, Index step) {
      const int inner = thread_number() % kAcross, outer = thread_number() / kAcross;
      if (kDown > kOuter && outer >= kOuter) return;
      INGOT_UNROLL for (int n = 0; n < kRuns; ++n) {
        runs[n] = read(AlongDepth ? Place{outer + n * kDown, step, inner} : Place{inner, step, outer + n * kDown});
      }
    }

    INGOT_DEVICE void commit(Panel& panel) const {
      const int inner = thread_number() % kAcross, outer = thread_number() / kAcross;
      if (kDown > kOuter && outer >= kOuter) return;
      INGOT_UNROLL for (int n = 0; n < kRuns; ++n) {
        Pack<Element, kWidth> rounded;
        INGOT_UNROLL for (int k = 0; k < kWidth; ++k) rounded.at[k] = Number::rounded(runs[n].at[k]);
        store_pack(&panel.elements[(outer + n * kDown) * Pitch + inner * kWidth], rounded);
      }
    }

    Run runs[kRuns] = {};
  };

  INGOT_DEVICE const Element* place(int line, int k) const {
    return &elements[AlongDepth ? line * Pitch + k : k * Pitch + line];
  }

  // Line n of the `Count` that one of `Lanes` threads has. They read whole runs, and side by side.
  template <int Count, int Lanes>
  static INGOT_DEVICE int line_of(int lane, int n) {
    constexpr int kRun = AlongDepth ? 1 : Count < 4 ? Count : 4;
    return (n / kRun * Lanes + lane) * kRun + n % kRun;
  }

  // Those lines, at four positions from k.
  template <int Lanes, int Count>
  INGOT_DEVICE void read_lines(typename Number::Sum (&to)[4][Count], int first, int lane, int k) const {
    constexpr int kRun = AlongDepth || Count > 4 ? 4 : Count;
    INGOT_UNROLL for (int start = 0; start < 4 * Count; start += kRun) {
      const int n = AlongDepth ? start / 4 : start % Count, d = AlongDepth ? 0 : start / Count;
      const auto run = load_pack<kRun>(place(first + line_of<Count, Lanes>(lane, n), k + d));
      INGOT_UNROLL for (int e = 0; e < kRun; ++e)(AlongDepth ? to[e][n] : to[d][n + e]) = Number::value(run.at[e]);
    }
  }

  Element elements[kOuter * Pitch];
};

/// CoreSums: a warp's part of a tile, in the registers of 4 by 8 threads.
template <class Tile>
struct CoreSums {
  using Sum = typename Tile::Sum;
  static constexpr int kRows = Tile::kWarpRows / 4, kColumns = Tile::kWarpColumns / 8;

  INGOT_DEVICE void take(const typename Tile::Stage& stage, int row, int column, int first) {
    INGOT_UNROLL for (int k = 0; k < Tile::kSliceDepth; k += 4) {
      Sum a[4][kRows], b[4][kColumns];
      stage.left.template read_lines<4>(a, row, thread_number() % 32 / 8, first + k);
      stage.right.template read_lines<8>(b, column, thread_number() % 8, first + k);
      INGOT_UNROLL for (int d = 0; d < 4; ++d) {
        INGOT_UNROLL for (int m = 0; m < kRows; ++m) {
          INGOT_UNROLL for (int n = 0; n < kColumns; ++n) sums[m][n] = add_product(sums[m][n], a[d][m], b[d][n]);
        }
      }
    }
  }

  INGOT_DEVICE void put(Sum* corner) const {
    constexpr int kRun = Tile::Right::kAlongDepth ? 1 : kColumns < 4 ? kColumns : 4;
    INGOT_UNROLL for (int m = 0; m < kRows; ++m) {
      Sum* row = corner + Tile::Left::template line_of<kRows, 4>(thread_number() % 32 / 8, m) * Tile::kSumPitch;
      INGOT_UNROLL for (int n = 0; n < kColumns; n += kRun) {
        Pack<Sum, kRun> run;
        INGOT_UNROLL for (int e = 0; e < kRun; ++e) run.at[e] = sums[m][n + e];
        store_pack(row + Tile::Right::template line_of<kColumns, 8>(thread_number() % 8, n), run);
      }
    }
  }

  Sum sums[kRows][kColumns] = {};
};

/// Exact: factors that are multiplied as they are.
template <class T>
struct Exact {
  using Element = T;
  using Sum = T;
  template <class Tile>
  using Sums = CoreSums<Tile>;
  static constexpr bool kForTensorCores = false;

  static INGOT_DEVICE T rounded(T x) { return x; }
  static INGOT_DEVICE T value(T x) { return x; }
};

/// ProductTile: a TileShape as a type, and the work of one block on one such tile.
template <class Number, int Rows, int Columns, int Depth, int WarpRows, int WarpColumns, int Stages,
          bool LeftAlongDepth, bool RightAlongDepth>
struct ProductTile {
  static constexpr TileShape kShape = {Rows,
                                       Columns,
                                       Depth,
                                       WarpRows,
                                       WarpColumns,
                                       Stages,
                                       LeftAlongDepth,
                                       RightAlongDepth,
                                       sizeof(typename Number::Element),
                                       Number::kForTensorCores};
  static constexpr int kRows = Rows, kColumns = Columns, kDepth = Depth, kWarpRows = WarpRows,
                       kWarpColumns = WarpColumns;
  static constexpr int kSlices = kShape.slices(), kSliceDepth = Depth / kSlices, kBytes = kShape.bytes();
  static constexpr int kBandRows = kShape.band_rows(), kSumPitch = kShape.sum_pitch();
  using Sum = typename Number::Sum;
  using Left = Panel<Number, Rows, Depth, LeftAlongDepth, kShape.pitch(Rows, LeftAlongDepth)>;
  using Right = Panel<Number, Columns, Depth, RightAlongDepth, kShape.pitch(Columns, RightAlongDepth)>;
  struct Stage {
    Left left;
    Right right;
  };
  static_assert(sizeof(Stage) == kShape.stage_bytes());

  static INGOT_DEVICE int warp_column() { return thread_number() / 32 % (Columns / WarpColumns) * WarpColumns; }
  static INGOT_DEVICE int warp_row() { return thread_number() / (32 * Columns / WarpColumns) * WarpRows % Rows; }
  static INGOT_DEVICE int warp_slice() { return kSlices == 1 ? 0 : thread_number() / (kBlockThreads / kSlices); }

  // Gives this warp's sums. Shared memory is free again afterwards.
  template <class ReadLeft, class ReadRight>
  static INGOT_DEVICE auto sum(void* shared, Index steps, ReadLeft left, ReadRight right) {
    typename Number::template Sums<ProductTile> sums;
    if (steps < 1) return sums;
    typename Left::template Share<decltype(left(Place{}))> a;
    typename Right::template Share<decltype(right(Place{}))> b;
    a.fetch(left, 0);
    b.fetch(right, 0);
    INGOT_ROLLED for (Index step = 0; step < steps; ++step) {
      Stage& stage = static_cast<Stage*>(shared)[step & (Stages - 1)];
      a.commit(stage.left);
      b.commit(stage.right);
      // Behind the barrier, compilers would put these loads off until the products that should hide them are done.
      if (step + 1 < steps) {
        a.fetch(left, step + 1);
        b.fetch(right, step + 1);
      }
      __syncthreads();
      sums.take(stage, warp_row(), warp_column(), warp_slice() * kSliceDepth);
      if constexpr (Stages == 1) __syncthreads();
    }
    if constexpr (Stages > 1) __syncthreads();
    return sums;
  }

  // Lets every thread `collect` from the band that starts at row `first`.
  template <class Sums>
  static INGOT_DEVICE void publish(void* shared, const Sums& sums, int first = 0) {
    const int row = warp_row() - first;
    if (row >= 0 && row < kBandRows)
      sums.put(static_cast<Sum*>(shared) + (warp_slice() * kBandRows + row) * kSumPitch + warp_column());
    __syncthreads();
  }

  // A run of finished sums. The slices are added in order.
  template <int Width>
  static INGOT_DEVICE Pack<Sum, Width> collect(const void* shared, int row, int run) {
    const Sum* first = static_cast<const Sum*>(shared) + row * kSumPitch + run * Width;
    Pack<Sum, Width> total = load_pack<Width>(first);
    INGOT_UNROLL for (int slice = 1; slice < kSlices; ++slice) {
      const Pack<Sum, Width> more = load_pack<Width>(first + slice * kBandRows * kSumPitch);
      INGOT_UNROLL for (int n = 0; n < Width; ++n) total.at[n] = add(total.at[n], more.at[n]);
    }
    return total;
  }
};

/// multiply_tile: one tile of a matrix product. Adjacent threads finish adjacent runs of a row, so stores coalesce.
template <class Tile, int Width, class ReadLeft, class ReadRight, class Finish>
INGOT_DEVICE void multiply_tile(void* shared, Index steps, ReadLeft left, ReadRight right, Finish finish) {
  constexpr int kAcross = Tile::kColumns / Width, kDown = kBlockThreads / kAcross;
  const auto sums = Tile::sum(shared, steps, left, right);
  INGOT_ROLLED for (int first = 0; first < Tile::kRows; first += Tile::kBandRows) {
    if (first > 0) __syncthreads();
    Tile::publish(shared, sums, first);
    INGOT_UNROLL_BY(2) for (int down = 0; down < Tile::kBandRows; down += kDown) {
      const int row = down + thread_number() / kAcross, run = thread_number() % kAcross;
      if (kDown <= Tile::kBandRows || row < Tile::kBandRows)
        finish(first + row, run, Tile::template collect<Width>(shared, row, run));
    }
  }
}

}  // namespace ingot::rt
