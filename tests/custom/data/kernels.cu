// A kernel with its own launch, a function that is given the stream, and what the CPU uses instead.
#include <cuda_runtime.h>
#include <ingot/op.h>

using namespace ingot;

INGOT_OP("RowSum")
INGOT_SHAPES("x[n, t] -> [n]")
float row_sum(In<float> x, At<1> at) {
  float sum = 0;
  for (Index k = 0; k < x.size(1); ++k) sum += x(at[0], k);
  return sum;
}

static float across_warp(float x) {
  for (int apart = 16; apart > 0; apart /= 2) x += __shfl_xor_sync(0xFFFFFFFF, x, apart);
  return x;
}

INGOT_OP("RowSum")
INGOT_SHAPES("x[n, t]")
INGOT_OPTIONS("blocks = n, threads = 32")
__global__ void row_sum_by_warps(In<float> x, float* y, Index t) {
  float sum = 0;
  for (Index k = threadIdx.x; k < t; k += 32) sum += x(blockIdx.x, k);
  sum = across_warp(sum);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

INGOT_OP("Copy")
float copy(float x) { return x; }

INGOT_OP("Copy")
cudaError_t copy_in_stream(In<float> x, Out<float> y, cudaStream_t stream) {
  return cudaMemcpyAsync(y.data, x.data, sizeof(float) * static_cast<size_t>(x.size()), cudaMemcpyDeviceToDevice,
                         stream);
}
