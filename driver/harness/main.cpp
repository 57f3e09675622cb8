// The harness's main program on the host. It keeps to C headers, which are quick to parse.
//
// To measure, it prints as doubles samples of the seconds that one call takes.

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "calls.h"

namespace harness {
namespace {

constexpr size_t kAlignment = 64;
constexpr double kSecondsPerTick = 1e-9;
/// Reading the clock takes some 30 ns, so a batch of calls this many ticks long hides it.
constexpr uint64_t kShortestBatch = 5000;
constexpr int kFewestSamples = 10;

/// Goes round and round the calls, which are all in memory.
class Timer {
 public:
  explicit Timer(Instance& instance) : instance_(instance), count_(instance.call_count), calls_(count_) {
    size_t offset = sizeof(Request);
    for (size_t i = 0; i < count_; ++i) calls_[i] = new Call(instance.model, offset);
  }
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() {
    for (size_t i = count_; i-- > 0;) delete calls_[i];
  }

  /// In ticks. A cache that fills up is emptied, which is not timed.
  uint64_t time_calls(long count) {
    // Fed its own output for long, a model may drift into subnormals, which are slow.
    for (size_t i = 0; instance_.model.in_place && i < count_; ++i) calls_[i]->read_inputs();
    uint64_t start = ticks();
    for (long i = 0; i < count; ++i, next_ = next_ + 1 == count_ ? 0 : next_ + 1) {
      int status = instance_.run(*calls_[next_]);
      if (status == CacheFull) {
        const uint64_t paused = ticks();
        instance_.reset();
        start += ticks() - paused;
        status = instance_.run(*calls_[next_]);
      }
      instance_.check(status, next_);
    }
    return ticks() - start;
  }

 private:
  Instance& instance_;
  const size_t count_;
  Array<Call*> calls_;
  size_t next_ = 0;
};

/// Gives the number of calls to time at once.
long warm_up(Timer& timer, uint64_t duration) {
  long batch = 1;
  const uint64_t end = ticks() + duration;
  do {
    while (timer.time_calls(batch) < kShortestBatch) batch *= 2;
  } while (ticks() < end);
  return batch;
}

void measure(Instance& instance, uint64_t duration, bool each_kernel) {
  Timer timer(instance);
  Profile profile(instance.model);
  const long batch = warm_up(timer, duration / 5);
  profile.clear();
  const uint64_t end = ticks() + duration;
  long samples = 0;
  for (; samples < kFewestSamples || ticks() < end; ++samples) {
    const double seconds = static_cast<double>(timer.time_calls(batch)) * kSecondsPerTick;
    if (!each_kernel) print_number(seconds / static_cast<double>(batch));
  }
  if (each_kernel) profile.print(static_cast<double>(samples * batch), kSecondsPerTick);
}

}  // namespace

void complain(const char* text) { fputs(text, stderr); }

void complain(size_t number) { fprintf(stderr, "%zu", number); }

void give_up() { _Exit(1); }

void* allocate(size_t bytes, size_t) {
  void* memory = memalign(kAlignment, bytes);
  require(memory != nullptr, "there is not enough memory");
  return memory;
}

void release(void* memory) { free(memory); }

void read_request(size_t offset, void* bytes, size_t count) {
  require(fseek(stdin, static_cast<long>(offset), SEEK_SET) == 0 && fread(bytes, 1, count, stdin) == count,
          "cannot read the inputs");
}

void print_bytes(const void* bytes, size_t count) {
  require(fwrite(bytes, 1, count, stdout) == count, "cannot write the results");
}

uint64_t ticks() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

}  // namespace harness

int main() {
  using namespace harness;
  const Request request;
  Instance instance(request);
  if (request.task == Run) {
    instance.print_calls();
  } else {
    measure(instance, request.nanoseconds, request.task == MeasureKernels);
  }
  require(fflush(stdout) == 0, "cannot write the results");
  return 0;
}
