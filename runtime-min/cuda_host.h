// The host's side of CUDA output. NVRTC sees none of it.
#pragma once

namespace ingot::rt {

/// are_aligned: whether all of them suit the widest loads and stores.
#if !defined(__CUDACC_RTC__)
template <class... Pointers>
bool are_aligned(Pointers... pointers) {
  return ((reinterpret_cast<uintptr_t>(pointers) % 16 == 0) && ...);
}
#endif

/// load_kernels: now, as a first launch might allocate and synchronize to do so. Finds out what they run on.
#if !defined(__CUDACC_RTC__)
template <class... Kernels>
cudaError_t load_kernels(int& processors, int& architecture, Kernels... kernels) {
  int device = 0;
  cudaFuncAttributes attributes{};
  cudaError_t error = cudaGetDevice(&device);
  if (error == cudaSuccess) error = cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device);
  ((error = error == cudaSuccess ? cudaFuncGetAttributes(&attributes, kernels) : error), ...);
  // That of the code, not of the GPU: Hopper also runs code that knows nothing of clusters or early launches.
  architecture = attributes.ptxVersion;
  return error;
}
#endif

/// Launcher: puts work into a stream, until the first error.
#if !defined(__CUDACC_RTC__)
struct Launcher {
  int processors, architecture;
  cudaStream_t stream;
  cudaError_t error = cudaSuccess;
  bool after_kernel = false;

  void clear(void* start, size_t bytes) {
    if (error == cudaSuccess) error = cudaMemsetAsync(start, 0, bytes, stream);
    after_kernel = false;
  }

  // For blocks that never wait for each other.
  template <class Kernel, class... Arguments>
  void apart(Kernel kernel, int64_t blocks, Arguments... arguments) {
    launch(kernel, blocks, nullptr, arguments...);
  }

  // For blocks that meet at `sync_grid`. There are no more of them than the GPU holds at once.
  template <class Kernel, class... Arguments>
  void together(Kernel kernel, int64_t blocks, Arguments... arguments) {
    int resident = 1;
    if (error == cudaSuccess)
      error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, kBlockThreads, 0);
    const int64_t room = int64_t{processors} * (resident < 4 ? resident : 4);
    cudaLaunchAttribute cooperative{};
    cooperative.id = cudaLaunchAttributeCooperative;
    cooperative.val.cooperative = 1;
    launch(kernel, blocks < room ? blocks : room, &cooperative, arguments...);
  }

  // For blocks that meet at `sync_cluster`.
  template <class Kernel, class... Arguments>
  void cluster(Kernel kernel, int64_t blocks, Arguments... arguments) {
    if (architecture < 90) return together(kernel, blocks, arguments...);
    cudaLaunchAttribute size{};
    size.id = cudaLaunchAttributeClusterDimension;
    size.val.clusterDim.x = static_cast<unsigned>(blocks);
    size.val.clusterDim.y = size.val.clusterDim.z = 1;
    launch(kernel, blocks, &size, arguments...);
  }

  template <class T>
  struct Given {
    using Type = T;
  };

  // For a kernel of the user's, which needs exactly these blocks, and knows nothing of early starts.
  template <class... Parameters>
  void own(void (*kernel)(Parameters...), int64_t blocks, int64_t threads, int64_t shared_bytes,
           typename Given<Parameters>::Type... arguments) {
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(blocks));
    config.blockDim = dim3(static_cast<unsigned>(threads));
    config.dynamicSmemBytes = static_cast<size_t>(shared_bytes);
    config.stream = stream;
    if (error == cudaSuccess && blocks > 0) error = cudaLaunchKernelEx(&config, kernel, arguments...);
    after_kernel = false;
  }

  // For a function of the user's that puts work in the stream, and may return an error.
  template <class Function>
  void call(Function function) {
    after_kernel = false;
    if (error != cudaSuccess) return;
    if constexpr (is_same_v<decltype(function()), void>) {
      function();
      error = cudaGetLastError();
    } else {
      error = function();
    }
  }

  // Any number of blocks does all the work, so the grid is legal at any size.
  template <class Kernel, class... Arguments>
  void launch(Kernel kernel, int64_t blocks, const cudaLaunchAttribute* team, Arguments... arguments) {
    constexpr int64_t kMostBlocks = 1 << 20;
    cudaLaunchAttribute attributes[2] = {};
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(blocks < 1 ? 1 : blocks < kMostBlocks ? blocks : kMostBlocks));
    config.blockDim = dim3(kBlockThreads);
    config.stream = stream;
    config.attrs = attributes;
    if (team != nullptr) attributes[config.numAttrs++] = *team;
    const bool cooperative = team != nullptr && team->id == cudaLaunchAttributeCooperative;
    if (architecture >= 90 && after_kernel && !cooperative) {
      attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
      attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
    }
    if (error == cudaSuccess) error = cudaLaunchKernelEx(&config, kernel, arguments...);
    after_kernel = !cooperative;
  }
};
#endif

}  // namespace ingot::rt
