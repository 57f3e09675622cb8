// Stands in for the toolkit's header while Clang reads a file. Arguments are left for nvcc to check.
#pragma once

#include <cuda_runtime_api.h>

#define __align__(bytes) __attribute__((aligned(bytes)))
#define INGOT_VECTORS(name, T)        \
  struct name##2 { T x, y; };         \
  struct name##3 { T x, y, z; };      \
  struct name##4 { T x, y, z, w; };   \
  inline namespace ingot_gpu {        \
  name##2 make_##name##2(T, T);       \
  name##3 make_##name##3(T, T, T);    \
  name##4 make_##name##4(T, T, T, T); \
  }
INGOT_VECTORS(char, signed char)
INGOT_VECTORS(uchar, unsigned char)
INGOT_VECTORS(short, short)
INGOT_VECTORS(int, int)
INGOT_VECTORS(uint, unsigned)
INGOT_VECTORS(float, float)
INGOT_VECTORS(double, double)

#include <cuda_launch.h>

enum {
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaDevAttrMultiProcessorCount,
  cudaFuncAttributeMaxDynamicSharedMemorySize,
};

// clang-format off
#define INGOT_API(name) cudaError_t name(...);
INGOT_API(cudaLaunchKernel) INGOT_API(cudaLaunchKernelEx) INGOT_API(cudaMemcpyAsync) INGOT_API(cudaMemsetAsync)
INGOT_API(cudaGetDevice) INGOT_API(cudaDeviceGetAttribute) INGOT_API(cudaFuncGetAttributes)
INGOT_API(cudaFuncSetAttribute) INGOT_API(cudaOccupancyMaxActiveBlocksPerMultiprocessor) INGOT_API(cudaGetLastError)
INGOT_API(cudaPeekAtLastError) INGOT_API(cudaMalloc) INGOT_API(cudaFree) INGOT_API(cudaMemcpy)
INGOT_API(cudaDeviceSynchronize) INGOT_API(cudaStreamSynchronize)
    // clang-format on
