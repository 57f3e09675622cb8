// Declares enough of CUDA for Clang to read kernels as C++ where there is no toolkit. Nothing is ever built with it.
#pragma once

#include <math.h>
#include <stddef.h>
#include <string.h>

// The toolkit's, if that is on CPATH for the sake of a vendor's library.
#include <cuda_runtime.h>
#undef __global__
#undef __device__
#undef __host__
#undef __constant__
#undef __shared__
#undef __forceinline__
#undef __launch_bounds__

#define INGOT_PLACE(place) __attribute__((annotate("cuda " place)))
#define __global__ INGOT_PLACE("global")
#define __device__ INGOT_PLACE("device")
#define __host__ INGOT_PLACE("host")
#define __constant__ INGOT_PLACE("constant")
#define __shared__ thread_local __attribute__((tls_model("local-exec")))
#define __forceinline__ inline
#define __launch_bounds__(...)

const uint3 threadIdx = {1, 1, 1}, blockIdx = {1, 1, 1};
const dim3 blockDim, gridDim;
constexpr int warpSize = 32;

#define INGOT_GIVES(result, name) result name(...);
#define INGOT_KEEPS(name)           \
  template <class T, class... More> \
  T name(T, More...);
#define INGOT_SHUFFLES(name) \
  template <class T>         \
  T name(unsigned, T, int, int = 32);
#define INGOT_LOADS(name)           \
  template <class T, class... More> \
  T name(const T*, More...);

// clang-format off
inline namespace ingot_gpu {
INGOT_GIVES(void, __syncthreads) INGOT_GIVES(void, __syncwarp) INGOT_GIVES(void, __threadfence)
INGOT_GIVES(void, __threadfence_block) INGOT_GIVES(int, __syncthreads_or) INGOT_GIVES(int, __syncthreads_and)
INGOT_GIVES(int, __syncthreads_count) INGOT_GIVES(unsigned, __ballot_sync) INGOT_GIVES(unsigned, __activemask)
INGOT_GIVES(int, __any_sync) INGOT_GIVES(int, __all_sync) INGOT_GIVES(int, __popc) INGOT_GIVES(int, __popcll)
INGOT_GIVES(int, __clz) INGOT_GIVES(int, __ffs) INGOT_GIVES(unsigned, __brev) INGOT_GIVES(unsigned, __byte_perm)
INGOT_GIVES(int, __dp4a) INGOT_GIVES(int, __mulhi) INGOT_GIVES(unsigned, __umulhi) INGOT_GIVES(int, __float2int_rn)
INGOT_GIVES(int, __float_as_int) INGOT_GIVES(unsigned, __float_as_uint) INGOT_GIVES(float, __int_as_float)
INGOT_GIVES(float, __uint_as_float) INGOT_GIVES(float, __expf) INGOT_GIVES(float, __logf) INGOT_GIVES(float, __powf)
INGOT_GIVES(float, __sinf) INGOT_GIVES(float, __cosf) INGOT_GIVES(float, __fdividef) INGOT_GIVES(float, __saturatef)
INGOT_GIVES(float, __fmaf_rn) INGOT_GIVES(float, __fadd_rn) INGOT_GIVES(float, __fmul_rn) INGOT_GIVES(float, __frcp_rn)
INGOT_GIVES(float, rsqrtf) INGOT_GIVES(void, __stcs) INGOT_GIVES(void, __pipeline_memcpy_async)
INGOT_GIVES(void, __pipeline_commit) INGOT_GIVES(void, __pipeline_wait_prior)
INGOT_GIVES(void, cudaGridDependencySynchronize) INGOT_GIVES(void, cudaTriggerProgrammaticLaunchCompletion)
INGOT_KEEPS(min) INGOT_KEEPS(max) INGOT_KEEPS(rsqrt)
INGOT_SHUFFLES(__shfl_sync) INGOT_SHUFFLES(__shfl_xor_sync) INGOT_SHUFFLES(__shfl_up_sync)
INGOT_SHUFFLES(__shfl_down_sync)
INGOT_LOADS(__ldg) INGOT_LOADS(__ldcs) INGOT_LOADS(__ldcg) INGOT_LOADS(atomicAdd) INGOT_LOADS(atomicSub)
INGOT_LOADS(atomicMin) INGOT_LOADS(atomicMax) INGOT_LOADS(atomicExch) INGOT_LOADS(atomicCAS) INGOT_LOADS(atomicAnd)
INGOT_LOADS(atomicOr) INGOT_LOADS(atomicXor)
}
// clang-format on
