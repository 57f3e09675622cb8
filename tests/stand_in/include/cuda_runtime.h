// What nvcc puts before every source file: CUDA's keywords, launches and device functions.
#pragma once

#include <math.h>
#include <string.h>

#include "stand_in_calls.h"

#define __CUDACC__ 1
#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 900
#endif

#define __host__
#define __device__
#define __global__
#define __constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// All of a block's threads are fibers of one system thread. Unlike `static`, this also lets the library find it.
#define __shared__ __attribute__((aligned(stand_in::kSharedSpacing))) thread_local

namespace stand_in {

template <class T>
const void* pointer_in(const T&) {
  return nullptr;
}

template <class T>
const void* pointer_in(T* pointer) {
  return pointer;
}

template <class To, class From>
To bits_as(From from) {
  To to{};
  __builtin_memcpy(&to, &from, sizeof from < sizeof to ? sizeof from : sizeof to);
  return to;
}

/// `source` counts from the start of this lane's group of `width`.
template <class T>
T shuffle_in_group(unsigned mask, T value, int source, int width) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8, "CUDA shuffles 32 or 64 bits");
  const unsigned own = lane(), first = own & ~static_cast<unsigned>(width - 1);
  const bool inside = source >= 0 && source < width;
  return bits_as<T>(shuffle(mask, bits_as<uint64_t>(value), inside ? first + static_cast<unsigned>(source) : own));
}

inline int lane_in_group(int width) { return static_cast<int>(lane()) & (width - 1); }

}  // namespace stand_in

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  return [&](Parameters... values) {
    const auto closure = [=] { kernel(values...); };
    const auto call = [](const void* copy) { (*static_cast<decltype(&closure)>(copy))(); };
    const void* const pointers[] = {stand_in::pointer_in(values)..., nullptr};
    return stand_in::launch(*config, {reinterpret_cast<const void*>(kernel), __CUDA_ARCH__ / 10, call, &closure,
                                      sizeof closure, pointers, sizeof...(values)});
  }(arguments...);
}

template <class T>
cudaError_t cudaMalloc(T** memory, size_t bytes) {
  return cudaMalloc(reinterpret_cast<void**>(memory), bytes);
}

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel*) {
  *attributes = {__CUDA_ARCH__ / 10, __CUDA_ARCH__ / 10};
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute, int bytes) {
  return stand_in::allow_shared_bytes(reinterpret_cast<const void*>(kernel), __CUDA_ARCH__ / 10, bytes);
}

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel*, int, size_t) {
  *blocks = 1;
  return cudaSuccess;
}

struct alignas(8) float2 {
  float x, y;
};

struct alignas(16) float4 {
  float x, y, z, w;
};

constexpr int warpSize = stand_in::kLanes;

inline void __syncthreads(int line = __builtin_LINE()) { stand_in::meet_block(line, false); }
inline int __syncthreads_count(int vote, int line = __builtin_LINE()) { return stand_in::meet_block(line, vote != 0); }
inline int __syncthreads_or(int vote, int line = __builtin_LINE()) { return __syncthreads_count(vote, line) > 0; }
inline int __syncthreads_and(int vote, int line = __builtin_LINE()) { return !__syncthreads_or(!vote, line); }
inline void __syncwarp(unsigned mask = stand_in::kAllLanes) { stand_in::meet_warp(mask); }
inline void __threadfence() {}

#if __CUDA_ARCH__ >= 900
inline void cudaGridDependencySynchronize() { stand_in::await_earlier_launches(); }
inline void cudaTriggerProgrammaticLaunchCompletion() {}
#endif

inline unsigned __ballot_sync(unsigned mask, int vote) { return stand_in::ballot(mask, vote != 0); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return !__any_sync(mask, !vote); }

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return stand_in::shuffle_in_group(mask, value, source & (width - 1), width);
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
  return stand_in::shuffle_in_group(mask, value, stand_in::lane_in_group(width) - static_cast<int>(distance), width);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
  return stand_in::shuffle_in_group(mask, value, stand_in::lane_in_group(width) + static_cast<int>(distance), width);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {
  if (bits >= width) stand_in::fault("a shuffle reaches out of its group of %d lanes", width);
  return stand_in::shuffle_in_group(mask, value, stand_in::lane_in_group(width) ^ bits, width);
}

// A thread is interrupted only where it waits for others, so any update is atomic.
template <class T>
T atomicAdd(T* address, T value) {
  const T old = *address;
  *address = old + value;
  return old;
}

template <class T>
T atomicMax(T* address, T value) {
  const T old = *address;
  *address = old < value ? value : old;
  return old;
}

template <class T>
T __ldg(const T* address) {
  return *address;
}

inline unsigned __float_as_uint(float x) { return stand_in::bits_as<unsigned>(x); }
inline float __uint_as_float(unsigned x) { return stand_in::bits_as<float>(x); }
inline int __float_as_int(float x) { return stand_in::bits_as<int>(x); }
inline float __int_as_float(int x) { return stand_in::bits_as<float>(x); }
inline float __fsub_rn(volatile float a, float b) { return a - b; }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
