// The runtime's interface: its checks of arguments, and the queue of work, which all streams share.
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <utility>

#include "internal.h"

using Work = std::vector<std::function<void()>>;

struct CUstream_st {};
struct CUevent_st {};
struct CUgraph_st {
  Work work;
};
struct CUgraphExec_st {
  std::shared_ptr<const Work> work;
};

namespace stand_in {
namespace {

/// Few, so that blocks must loop over their work.
constexpr int kMultiprocessors = 3;
constexpr size_t kParameterBytes = 4096;

struct Capture {
  cudaStream_t stream;
  Work work;
  bool spoiled = false;
};

Work queue;
std::unique_ptr<Capture> capture;
cudaError_t last_error = cudaSuccess;
std::map<const void*, size_t> allowed_dynamic_bytes;

/// INGOT_SIM_FAIL_LAUNCH=N fails the N-th launch of a kernel.
bool is_failure_injected() {
  static const char* const setting = getenv("INGOT_SIM_FAIL_LAUNCH");
  static long count = 0;
  return setting != nullptr && ++count == strtol(setting, nullptr, 10);
}

cudaError_t refuse(cudaError_t error) { return last_error = error; }

cudaError_t spoil_capture(cudaError_t error) {
  capture->spoiled = true;
  return refuse(error);
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  if (capture && stream != capture->stream) return spoil_capture(cudaErrorStreamCaptureImplicit);
  (capture ? capture->work : queue).push_back(std::move(work));
  return cudaSuccess;
}

bool fits(dim3 size, dim3 limit) {
  return size.x > 0 && size.y > 0 && size.z > 0 && size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

cudaError_t apply(const cudaLaunchAttribute& attribute, int architecture, Launch& launch) {
  const cudaLaunchAttributeValue& value = attribute.val;
  switch (attribute.id) {
    case cudaLaunchAttributeIgnore: return cudaSuccess;
    case cudaLaunchAttributeCooperative:
      launch.cooperative = value.cooperative != 0;
      return launch.cooperative && volume(launch.grid) > kMultiprocessors ? cudaErrorCooperativeLaunchTooLarge
                                                                          : cudaSuccess;
    case cudaLaunchAttributeClusterDimension:
      launch.cluster_blocks = value.clusterDim.x;
      if (architecture < 90) return cudaErrorNotSupported;
      return fits({value.clusterDim.x, value.clusterDim.y, value.clusterDim.z}, {8, 1, 1}) &&
                     launch.grid.x % launch.cluster_blocks == 0
                 ? cudaSuccess
                 : cudaErrorInvalidClusterSize;
    case cudaLaunchAttributeProgrammaticStreamSerialization:
      launch.starts_early = value.programmaticStreamSerializationAllowed != 0;
      return cudaSuccess;
  }
  return cudaErrorInvalidValue;
}

void check_pointers(const Invocation& invocation) {
  for (size_t k = 0; k < invocation.argument_count; ++k) {
    if (invocation.pointers[k] == nullptr || is_on_device(invocation.pointers[k], 0)) continue;
    fault("argument %zu of %s is not device memory", k, name_of_function(invocation.kernel).c_str());
  }
}

}  // namespace

cudaError_t launch(const cudaLaunchConfig_t& config, const Invocation& invocation) {
  if (!fits(config.gridDim, {INT32_MAX, 65535, 65535}) || !fits(config.blockDim, {1024, 1024, 64}) ||
      volume(config.blockDim) > 1024) {
    return refuse(cudaErrorInvalidConfiguration);
  }
  const auto allowed = allowed_dynamic_bytes.find(invocation.kernel);
  const bool opted_in = allowed != allowed_dynamic_bytes.end();
  if (config.dynamicSmemBytes > (opted_in ? allowed->second : kUsualSharedLimit) ||
      invocation.closure_bytes > kParameterBytes + sizeof invocation.kernel) {
    return refuse(cudaErrorInvalidValue);
  }
  if (is_failure_injected()) return refuse(cudaErrorLaunchOutOfResources);
  check_pointers(invocation);
  const auto* closure = static_cast<const unsigned char*>(invocation.closure);
  Launch launch{.kernel = invocation.kernel,
                .call = invocation.call,
                .closure = {closure, closure + invocation.closure_bytes},
                .grid = config.gridDim,
                .block = config.blockDim,
                .dynamic_shared_bytes = config.dynamicSmemBytes,
                .shared_limit = opted_in ? shared_limit(invocation.architecture) : kUsualSharedLimit};
  for (unsigned k = 0; k < config.numAttrs; ++k) {
    if (const cudaError_t error = apply(config.attrs[k], invocation.architecture, launch)) return refuse(error);
  }
  return enqueue(config.stream, [launch] { run_launch(launch); });
}

cudaError_t allow_shared_bytes(const void* kernel, int architecture, int bytes) {
  if (bytes < 0 || std::cmp_greater(bytes, shared_limit(architecture))) return refuse(cudaErrorInvalidValue);
  allowed_dynamic_bytes[kernel] = bytes;
  return cudaSuccess;
}

}  // namespace stand_in

using namespace stand_in;

const char* cudaGetErrorName(cudaError_t error) {
#define NAME(code) \
  case code: return #code
  switch (error) {
    NAME(cudaSuccess);
    NAME(cudaErrorInvalidValue);
    NAME(cudaErrorMemoryAllocation);
    NAME(cudaErrorInvalidConfiguration);
    NAME(cudaErrorInsufficientDriver);
    NAME(cudaErrorNoDevice);
    NAME(cudaErrorIllegalState);
    NAME(cudaErrorLaunchOutOfResources);
    NAME(cudaErrorCooperativeLaunchTooLarge);
    NAME(cudaErrorNotSupported);
    NAME(cudaErrorStreamCaptureUnsupported);
    NAME(cudaErrorStreamCaptureInvalidated);
    NAME(cudaErrorStreamCaptureImplicit);
    NAME(cudaErrorInvalidClusterSize);
  }
#undef NAME
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) { return cudaGetErrorName(error); }

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

cudaError_t cudaGetDeviceCount(int* count) {
  const char* visible = getenv("CUDA_VISIBLE_DEVICES");
  *count = visible == nullptr || *visible != '\0';
  return *count > 0 ? cudaSuccess : refuse(cudaErrorNoDevice);
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) {
  *value = kMultiprocessors;
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  if (capture) return spoil_capture(cudaErrorStreamCaptureUnsupported);
  if (queue.empty()) return cudaSuccess;
  with_device_memory([] {
    for (const auto& work : std::exchange(queue, {})) work();
  });
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  if (capture) return spoil_capture(cudaErrorStreamCaptureUnsupported);
  *memory = bytes > 0 ? allocate_on_device(bytes) : nullptr;
  return *memory != nullptr || bytes == 0 ? cudaSuccess : refuse(cudaErrorMemoryAllocation);
}

cudaError_t cudaFree(void* memory) {
  if (const cudaError_t error = cudaDeviceSynchronize()) return error;
  return memory == nullptr || free_on_device(memory) ? cudaSuccess : refuse(cudaErrorInvalidValue);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  if (const cudaError_t error = cudaMemcpyAsync(to, from, bytes, kind)) return error;
  return cudaDeviceSynchronize();
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  if (is_on_device(to, bytes) != (kind != cudaMemcpyDeviceToHost) ||
      is_on_device(from, bytes) != (kind != cudaMemcpyHostToDevice)) {
    return refuse(cudaErrorInvalidValue);
  }
  // A graph would keep the host's address, which says nothing of how long that stays valid.
  if (capture && kind != cudaMemcpyDeviceToDevice) return spoil_capture(cudaErrorStreamCaptureUnsupported);
  if (kind != cudaMemcpyHostToDevice) return enqueue(stream, [=] { memcpy(to, from, bytes); });
  return enqueue(stream, [to, staged = std::string(static_cast<const char*>(from), bytes)] {
    memcpy(to, staged.data(), staged.size());
  });
}

cudaError_t cudaMemsetAsync(void* memory, int byte, size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  if (!is_on_device(memory, bytes)) return refuse(cudaErrorInvalidValue);
  return enqueue(stream, [=] { memset(memory, byte, bytes); });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  *stream = new CUstream_st;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaDeviceSynchronize(); }

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  if (capture) return refuse(cudaErrorIllegalState);
  if (stream == nullptr) return refuse(cudaErrorStreamCaptureUnsupported);
  capture = std::make_unique<Capture>(Capture{stream});
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  if (!capture || stream != capture->stream) return refuse(cudaErrorIllegalState);
  const std::unique_ptr<Capture> ended = std::exchange(capture, nullptr);
  *graph = ended->spoiled ? nullptr : new CUgraph_st{std::move(ended->work)};
  return ended->spoiled ? refuse(cudaErrorStreamCaptureInvalidated) : cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* runnable, cudaGraph_t graph, unsigned long long) {
  *runnable = new CUgraphExec_st{std::make_shared<Work>(graph->work)};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t runnable, cudaStream_t stream) {
  return enqueue(stream, [all = runnable->work] {
    for (const auto& work : *all) work();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t runnable) {
  delete runnable;
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t) { return cudaSuccess; }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t, cudaEvent_t) {
  *milliseconds = 1000;
  return cudaSuccess;
}
