// The harness's main program on the host.
//
// To measure, it prints as doubles samples of the seconds that one call takes.

#include "host.h"

namespace harness {
namespace {

/// Reading the clock takes some 30 ns, so a batch of calls this many ticks long hides it.
constexpr uint64_t kShortestBatch = 5000;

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
