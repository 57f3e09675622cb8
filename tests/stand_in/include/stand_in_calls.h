// What the stand-in's headers, which are built under the sanitizers, ask of its library, which is not.
#pragma once

#include <stdint.h>

#include "cuda_runtime_api.h"

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

namespace stand_in {

constexpr int kLanes = 32;
constexpr unsigned kAllLanes = 0xFFFFFFFF;
/// Each variable in shared memory starts at a multiple of this, which leaves a gap after it for ASan to watch.
constexpr size_t kSharedSpacing = 65536;

/// A kernel with its arguments.
struct Invocation {
  const void* kernel;
  int architecture;  ///< That it was built for, as 90.
  void (*call)(const void* closure);
  const void* closure;
  size_t closure_bytes;
  const void* const* pointers;  ///< For each argument: its value if it is a pointer, or else null.
  size_t argument_count;
};

cudaError_t launch(const cudaLaunchConfig_t& config, const Invocation& invocation);
cudaError_t allow_shared_bytes(const void* kernel, int architecture, int bytes);

/// Ends the program, naming the kernel, block and thread if one is running.
[[noreturn]] __attribute__((format(printf, 1, 2))) void fault(const char* format, ...);

/// The barrier on this line of the source. Gives the number of threads that voted for it.
int meet_block(int line, bool vote);
void meet_cluster();
void meet_grid();
void await_earlier_launches();

unsigned lane();
void meet_warp(unsigned mask);
unsigned ballot(unsigned mask, bool vote);
/// Gives the `bits` of the lane `source`.
uint64_t shuffle(unsigned mask, uint64_t bits, unsigned source);

/// Which element of a row-major matrix is the k-th that this lane holds. CUDA leaves that open, so it is scrambled.
unsigned element_held(unsigned k);
/// Checks the place of a matrix that the whole warp is about to load or store.
void meet_at_matrix(const void* start, size_t stride_bytes);
/// sums += a * b over the warp, from each lane's elements. The sums are 16 by 16.
void multiply_matrices(float* sums, const float* a, const float* b, unsigned depth);

}  // namespace stand_in
