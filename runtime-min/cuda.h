// What CUDA output has in place of the top of core.h, and how its threads and blocks work together.
#pragma once

// NVRTC has no standard headers, and needs none.
#if !defined(__CUDACC_RTC__)
#include <cuda_runtime.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#elif !defined(INT64_MIN)
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;
#define INT64_MIN (-0x7FFFFFFFFFFFFFFFLL - 1)
#endif

#define INGOT_CUDA
#define INGOT_LANES 1
#define INGOT_DSP 0
#define INGOT_HELIUM 0
#define INGOT_THUMB_1 0
#define INGOT_INLINE __host__ __device__ __forceinline__
#define INGOT_DEVICE __device__ __forceinline__
#define INGOT_LIBC(function) ::function
#define INGOT_LIKELY(condition) (condition)
#if defined(__CUDACC_RTC__)
#define INGOT_INFINITY __uint_as_float(0x7F800000U)
#define INGOT_NAN __uint_as_float(0x7FC00000U)
#else
#define INGOT_INFINITY INFINITY
#define INGOT_NAN NAN
#endif

#if defined(__NVCC__) || defined(__CUDACC_RTC__)
#define INGOT_UNROLL _Pragma("unroll")
#define INGOT_UNROLL_8 _Pragma("unroll 8")
#define INGOT_ROLLED _Pragma("unroll 1")
#else
#define INGOT_UNROLL
#define INGOT_UNROLL_8
#define INGOT_ROLLED
#endif

namespace ingot::rt {

/// kBlockThreads, kAllLanes: in every block, and the mask of a whole warp.
inline constexpr int kBlockThreads = 256;
inline constexpr unsigned kAllLanes = 0xFFFFFFFFU;

/// kOk, kIndexOutOfRange, kSizeOutOfRange, kCacheFull: the statuses, as the header has them.
enum : int { kOk, kIndexOutOfRange, kSizeOutOfRange, kCacheFull };

/// thread_in_block: from 0 to kBlockThreads - 1.
INGOT_DEVICE Index thread_in_block() { return static_cast<Index>(threadIdx.x % kBlockThreads); }

/// first_block, block_step: a launch's blocks take the parts of its work in turn.
INGOT_DEVICE Index first_block() { return static_cast<Index>(blockIdx.x); }
INGOT_DEVICE Index block_step() { return static_cast<Index>(gridDim.x); }

/// is_first_thread: of the whole launch.
INGOT_DEVICE bool is_first_thread() { return blockIdx.x == 0 && threadIdx.x == 0; }

/// follow_last_launch: on Hopper a launch starts while the one before still runs, and waits for it here.
INGOT_DEVICE void follow_last_launch() {
#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" : : : "memory");
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// sync_grid: a barrier for all of a cooperative launch.
INGOT_DEVICE void sync_grid() { cooperative_groups::this_grid().sync(); }

/// sync_cluster: a barrier for all of a launch of a few blocks, which Hopper runs as one cluster.
INGOT_DEVICE void sync_cluster() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cooperative_groups::this_cluster().sync();
#else
  sync_grid();
#endif
}

/// SharedMemory: a block's, for one kernel at a time.
template <size_t kBytes>
struct alignas(32) SharedMemory {
  unsigned char bytes[kBytes];
};

/// weights_at: the elements that start `offset` bytes into the weights.
template <class T>
INGOT_INLINE const T* weights_at(const void* start, int64_t offset) {
  return weights<T>(static_cast<const unsigned char*>(start) + offset);
}

/// Pack: neighbouring elements that one instruction loads or stores.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T at[static_cast<size_t>(N)];
};

/// load_pack: from an address that is aligned to the whole pack.
template <int N, class T>
INGOT_DEVICE Pack<T, N> load_pack(const T* from) {
  return *static_cast<const Pack<T, N>*>(static_cast<const void*>(from));
}

/// store_pack: to an address that is aligned to the whole pack.
template <class T, int N>
INGOT_DEVICE void store_pack(T* to, const Pack<T, N>& pack) {
  *static_cast<Pack<T, N>*>(static_cast<void*>(to)) = pack;
}

/// filled_pack: one value, N times.
template <int N, class T>
INGOT_DEVICE Pack<T, N> filled_pack(T value) {
  Pack<T, N> pack;
  INGOT_UNROLL for (int n = 0; n < N; ++n) pack.at[n] = value;
  return pack;
}

/// Shuffled: the type in which a T passes between the threads of a warp.
template <class T>
using Shuffled = conditional_t<is_floating_point_v<T>, T, conditional_t<sizeof(T) == 8, long long, int>>;

/// across_lanes: the values of kGroup threads of a warp, kStride apart, combined for each of them.
template <int kGroup, int kStride = 1, class T, class Combine>
INGOT_DEVICE T across_lanes(T value, [[maybe_unused]] Combine combine) {
  INGOT_UNROLL for (int distance = kStride; distance < kStride * kGroup; distance *= 2) {
    value = combine(value, static_cast<T>(__shfl_xor_sync(kAllLanes, static_cast<Shuffled<T>>(value), distance)));
  }
  return value;
}

/// across_warps: as `across_lanes`, for a group that reaches beyond a warp. All threads of the block must call it.
template <int kGroup, int kStride, class T, class Combine>
INGOT_DEVICE T across_warps(T value, Combine combine, void* shared) {
  constexpr int kStep = kStride < 32 ? 32 : kStride, kSpan = kStride * kGroup;
  T* const slots = static_cast<T*>(shared);
  const Index thread = thread_in_block(), first = thread / kSpan * kSpan + thread % kStep;
  slots[thread] = across_lanes<kStep / kStride, kStride>(value, combine);
  __syncthreads();
  value = slots[first];
  INGOT_UNROLL for (int k = kStep; k < kSpan; k += kStep) value = combine(value, slots[first + k]);
  __syncthreads();
  return value;
}

/// scan_block: cumulates the threads' runs in their order, on top of `carry`, which then takes in all of them.
template <class T, int N, class Combine>
INGOT_DEVICE void scan_block(Pack<T, N>& run, T& carry, Combine combine, void* shared) {
  T* const totals = static_cast<T*>(shared);
  const Index lane = thread_in_block() % 32, warp = thread_in_block() / 32;
  const auto from_below = [](T value, unsigned distance) {
    return static_cast<T>(__shfl_up_sync(kAllLanes, static_cast<Shuffled<T>>(value), distance));
  };
  INGOT_UNROLL for (int n = 1; n < N; ++n) run.at[n] = combine(run.at[n - 1], run.at[n]);
  T through = run.at[N - 1];
  INGOT_UNROLL for (int distance = 1; distance < 32; distance *= 2) {
    const T below = from_below(through, static_cast<unsigned>(distance));
    if (lane >= distance) through = combine(below, through);
  }
  const T earlier_lanes = from_below(through, 1);
  if (lane == 31) totals[warp] = through;
  __syncthreads();
  T before = carry;
  INGOT_UNROLL for (int k = 0; k < kBlockThreads / 32; ++k) {
    if (k == warp) before = carry;
    carry = combine(carry, totals[k]);
  }
  __syncthreads();
  if (lane > 0) before = combine(before, earlier_lanes);
  INGOT_UNROLL for (int n = 0; n < N; ++n) run.at[n] = combine(before, run.at[n]);
}

/// owner_of: which of kOwners makes all the updates to an address. Strided addresses spread over all of them.
template <unsigned kOwners>
INGOT_DEVICE Index owner_of(Index address) {
  return static_cast<Index>((static_cast<uint32_t>(address) * 0x9E3779B1U >> 16U) % kOwners);
}

/// in_lane_order: runs `update` in the lanes of a warp that want to, one after another. All 32 must call it.
template <class Update>
INGOT_DEVICE void in_lane_order(bool wanted, Update update) {
  const unsigned own = 1U << (threadIdx.x % 32U);
  for (unsigned waiting = __ballot_sync(kAllLanes, wanted); waiting != 0; waiting &= waiting - 1) {
    if ((waiting & (0U - waiting)) == own) update();
    __syncwarp();
  }
}

/// rotate_cycle: moves the pack at `place(k)` to `place(k + 1)`, where `place(kLength)` is `place(0)`.
template <int N, Index kLength, class T, class Place>
INGOT_DEVICE void rotate_cycle(T* elements, Place place) {
  // Several loads are under way before the first store.
  constexpr int kBatch = kLength < 4 ? static_cast<int>(kLength) : 4;
  Pack<T, N> carried = load_pack<N>(elements + place(0));
  for (Index first = 1; first <= kLength; first += kBatch) {
    Pack<T, N> found[static_cast<size_t>(kBatch)] = {};
    INGOT_UNROLL for (int k = 0; k < kBatch; ++k) {
      if (first + k < kLength) found[k] = load_pack<N>(elements + place(first + k));
    }
    INGOT_UNROLL for (int k = 0; k < kBatch; ++k) {
      if (first + k <= kLength) store_pack(elements + place(first + k), carried);
      carried = found[k];
    }
  }
}

/// swap_once: exchanges two packs, for a thread whose counterpart has the addresses the other way round.
template <int N, class T>
INGOT_DEVICE void swap_once(T* elements, Index own, Index other) {
  if (own >= other) return;
  const Pack<T, N> a = load_pack<N>(elements + own), b = load_pack<N>(elements + other);
  store_pack(elements + own, b);
  store_pack(elements + other, a);
}

/// merge_runs: puts the key in `slot` of a row's sorted runs into the run that kRuns of them make. Only the first
/// `count` of each are kept. Runs of one key need no array.
template <bool Descending, int64_t kRun, int kRuns, class T>
INGOT_DEVICE void merge_runs(int64_t* merged, [[maybe_unused]] const int64_t* runs, const T* keys, Index length,
                             Index count, Index slot) {
  const auto first = static_cast<Index>(slot / (kRun * kRuns) * (kRun * kRuns));
  const auto end = static_cast<Index>(length - first < kRun * kRuns ? length : first + kRun * kRuns);
  int64_t position = slot;
  auto rank = static_cast<Index>(slot % kRun);
  if constexpr (kRun == 1) {
    INGOT_UNROLL_8 for (Index other = first; other < end; ++other) {
      rank += comes_before<Descending>(keys, other, position) ? 1 : 0;
    }
  } else {
    if (rank >= count) return;
    position = runs[slot];
    for (Index start = first; start < end && rank < count; start += Index{kRun}) {
      if (start / kRun == slot / kRun) continue;
      Index lo = 0;
      for (Index hi = lesser(lesser(Index{kRun}, end - start), count); lo < hi;) {
        const Index middle = (lo + hi) / 2;
        if (comes_before<Descending>(keys, runs[start + middle], position)) {
          lo = middle + 1;
        } else {
          hi = middle;
        }
      }
      rank += lo;
    }
  }
  if (rank < count) merged[first + rank] = position;
}

}  // namespace ingot::rt
