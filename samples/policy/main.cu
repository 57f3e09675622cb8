// Balances poles on carts. The physics and the policy take turns on the GPU, and the host only replays one CUDA graph.
#include <cuda_runtime.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "policy.h"

namespace {

/// One row of the policy's input.
struct Cart {
  float position, speed, angle, spin;
};

constexpr unsigned kCarts = POLICY_OUT_ACTION_ELEMENTS;
constexpr int kSteps = 250;
constexpr float kStepSeconds = 0.02F, kUpright = 0.02F;

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
  exit(1);
}

template <class T>
T* allocate(size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return memory;
}

__global__ void push_carts(Cart* carts, const float* actions) {
  constexpr float kGravity = 9.8F, kPoleMass = 0.1F, kMass = 1.1F, kHalfLength = 0.5F, kFullForce = 10;
  Cart& cart = carts[threadIdx.x];
  const float sine = sinf(cart.angle), cosine = cosf(cart.angle);
  const float push =
      (kFullForce * actions[threadIdx.x] + kPoleMass * kHalfLength * cart.spin * cart.spin * sine) / kMass;
  const float turn =
      (kGravity * sine - cosine * push) / (kHalfLength * (4.0F / 3 - kPoleMass * cosine * cosine / kMass));
  cart.speed += kStepSeconds * (push - kPoleMass * kHalfLength * turn * cosine / kMass);
  cart.spin += kStepSeconds * turn;
  cart.position += kStepSeconds * cart.speed;
  cart.angle += kStepSeconds * cart.spin;
}

}  // namespace

int main() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  policy_model policy;
  check(policy_init(&policy, allocate<char>(POLICY_WEIGHT_BYTES), stream));
  void* arena = allocate<char>(POLICY_ARENA_BYTES);
  Cart* carts = allocate<Cart>(kCarts);
  float* actions = allocate<float>(kCarts);

  Cart on_host[kCarts] = {};
  for (unsigned k = 0; k < kCarts; ++k) on_host[k].angle = 0.3F * static_cast<float>(k) / kCarts - 0.15F;
  check(cudaMemcpyAsync(carts, on_host, sizeof on_host, cudaMemcpyHostToDevice, stream));

  const cudaLaunchConfig_t physics = {1, kCarts, 0, stream, nullptr, 0};
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t step = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check(policy_run(&policy, arena, reinterpret_cast<const float*>(carts), actions, nullptr, stream));
  check(cudaLaunchKernelEx(&physics, push_carts, carts, actions));
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&step, graph, 0));
  for (int k = 0; k < kSteps; ++k) check(cudaGraphLaunch(step, stream));

  check(cudaMemcpyAsync(on_host, carts, sizeof on_host, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  unsigned upright = 0;
  for (const Cart& cart : on_host) upright += fabsf(cart.angle) < kUpright;
  printf("%u of %u poles are upright after %d steps\n", upright, kCarts, kSteps);
  return upright == kCarts ? 0 : 1;
}
