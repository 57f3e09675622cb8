// The harness's main program for a GPU. Calls are captured in CUDA graphs, which fails if one allocates or waits.
//
// To measure, it prints as doubles samples of the seconds that one call takes in a stream of them.

#include "../gpu.h"
#include "../host.h"

namespace harness {

cudaStream_t stream;
int32_t* gpu_status;

void check(cudaError_t error, const char* action) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s gave %s: %s\n", action, cudaGetErrorName(error), cudaGetErrorString(error));
  give_up();
}

namespace {

/// Events cost a few microseconds, so a batch of calls this long hides them.
constexpr double kShortestBatch = 1e-3;

void copy_and_wait(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, kind, stream), "a copy");
  check(cudaStreamSynchronize(stream), "the GPU");
}

void* allocate_on_gpu(size_t bytes, size_t) {
  void* memory = nullptr;
  if (bytes > 0) check(cudaMalloc(&memory, bytes), "allocating");
  return memory;
}

void release_on_gpu(void* memory) { check(cudaFree(memory), "freeing"); }

void fill_on_gpu(void* memory, int byte, size_t count) {
  if (count > 0) check(cudaMemsetAsync(memory, byte, count, stream), "a fill");
}

void read_to_gpu(size_t offset, void* memory, size_t count) {
  const Array<char> staged(count);
  read_request(offset, staged.data(), count);
  copy_and_wait(memory, staged.data(), count, cudaMemcpyHostToDevice);
}

void print_from_gpu(const void* memory, size_t count) {
  const Array<char> staged(count);
  copy_and_wait(staged.data(), memory, count, cudaMemcpyDeviceToHost);
  print_bytes(staged.data(), count);
}

constexpr Memory kGpuMemory = {allocate_on_gpu, release_on_gpu, fill_on_gpu, read_to_gpu, print_from_gpu};

/// Waits for the latest call.
int read_status() {
  int32_t value = 0;
  copy_and_wait(&value, gpu_status, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

void launch(Instance& instance, const Call& call) { check(static_cast<cudaError_t>(instance.run(call)), "run"); }

class CapturedCall {
 public:
  CapturedCall(Instance& instance, const Call& call) {
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "starting a capture");
    launch(instance, call);
    check(cudaStreamEndCapture(stream, &graph), "capturing the call");
    check(cudaGraphInstantiate(&runnable_, graph, 0), "instantiating the graph");
    cudaGraphDestroy(graph);
  }
  CapturedCall(const CapturedCall&) = delete;
  CapturedCall& operator=(const CapturedCall&) = delete;
  ~CapturedCall() { cudaGraphExecDestroy(runnable_); }

  void replay() const { check(cudaGraphLaunch(runnable_, stream), "launching the graph"); }

 private:
  cudaGraphExec_t runnable_ = nullptr;
};

void print_calls(Instance& instance) {
  instance.each_call([&](const Call& call) {
    fill_on_gpu(gpu_status, 0xFF, sizeof *gpu_status);
    const CapturedCall captured(instance, call);
    captured.replay();
    call.print_buffers();
    return read_status();
  });
}

/// Goes round and round the calls, which are all on the GPU.
class Timer {
 public:
  explicit Timer(Instance& instance) : instance_(instance), calls_(instance.call_count) {
    size_t offset = sizeof(Request);
    for (size_t i = 0; i < instance.call_count; ++i) calls_[i] = new Prepared(instance, offset);
    check(cudaEventCreate(&start_), "making an event");
    check(cudaEventCreate(&end_), "making an event");
  }
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() {
    for (size_t i = instance_.call_count; i-- > 0;) delete calls_[i];
  }

  /// The seconds of one call. Once a cache has filled up, calls are timed singly, so that it can be emptied in time.
  double sample() {
    double seconds = time_batch();
    if (read_status() == CacheFull) {
      instance_.reset();
      has_cache_ = true;
      batch_ = 1;
      seconds = time_batch();
    }
    instance_.check(read_status(), (next_ - 1) % instance_.call_count);
    const double each = seconds / static_cast<double>(batch_);
    if (seconds < kShortestBatch && !has_cache_) batch_ *= 2;
    return each;
  }

 private:
  struct Prepared {
    Prepared(Instance& instance, size_t& offset) : call(instance.model, offset, kGpuMemory), captured(instance, call) {}

    Call call;
    CapturedCall captured;
  };

  double time_batch() {
    check(cudaEventRecord(start_, stream), "an event");
    for (long i = 0; i < batch_; ++i) calls_[next_++ % instance_.call_count]->captured.replay();
    check(cudaEventRecord(end_, stream), "an event");
    check(cudaStreamSynchronize(stream), "the GPU");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_, end_), "an event");
    return 1e-3 * static_cast<double>(milliseconds);
  }

  Instance& instance_;
  Array<Prepared*> calls_;
  cudaEvent_t start_ = nullptr, end_ = nullptr;
  size_t next_ = 0;
  long batch_ = 1;
  bool has_cache_ = false;
};

void measure(Instance& instance, uint64_t duration) {
  Timer timer(instance);
  for (const uint64_t warm = ticks() + duration / 5; ticks() < warm;) timer.sample();
  const uint64_t end = ticks() + duration;
  for (long samples = 0; samples < kFewestSamples || ticks() < end; ++samples) print_number(timer.sample());
}

/// Without a graph, as a program that is in a hurry would call it.
void measure_start(Instance& instance, uint64_t started) {
  size_t offset = sizeof(Request);
  const Call call(instance.model, offset, kGpuMemory);
  launch(instance, call);
  instance.check(read_status(), 0);
  print_number(static_cast<double>(ticks() - started) * kSecondsPerTick);
}

}  // namespace
}  // namespace harness

int main() {
  using namespace harness;
  const Request request;
  check(cudaFree(nullptr), "starting CUDA");  // That creates the context.
  const uint64_t started = ticks();
  check(cudaStreamCreate(&stream), "making a stream");
  const Array<int32_t> status_word(1, alignof(int32_t), kGpuMemory);
  gpu_status = status_word.data();
  const Model& model = kModels[request.model];
  const Array<char> weights(model.weight_bytes, model.alignment, kGpuMemory);
  model.init(weights.data());
  Instance instance(request, kGpuMemory);
  switch (request.task) {
    case Run: print_calls(instance); break;
    case MeasureStart: measure_start(instance, started); break;
    default: measure(instance, request.nanoseconds);
  }
  require(fflush(stdout) == 0, "cannot write the results");
  return 0;
}
