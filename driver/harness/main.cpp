// The program that calls emitted code for `ingot run`, `verify` and `bench`. It is embedded in the compiler and built
// at every use, so it keeps to C headers, which are quick to parse.
//
//   harness MODEL INPUTS            prints the bytes of every buffer after each call
//   harness MODEL INPUTS SECONDS    prints, as doubles, samples of the time that one call takes
//
// The file INPUTS holds the number of calls. For each, it then holds the length of every buffer and the bytes of the
// inputs. Numbers are 64 bits wide. State is carried from call to call.

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "models.h"

namespace harness {
namespace {

constexpr size_t kAlignment = 64;
/// Reading the clock takes some 30 ns, so a batch of calls this long hides it.
constexpr double kShortestBatchSeconds = 5e-6;
constexpr int kFewestSamples = 10;

void require(bool condition, const char* complaint) {
  if (condition) return;
  fprintf(stderr, "%s\n", complaint);
  _Exit(1);
}

/// Exact in size, so that a sanitizer sees any overrun, and full of NaN, so that what is never written shows.
void* allocate(size_t bytes) {
  void* memory = memalign(kAlignment, bytes);
  require(memory != nullptr, "there is not enough memory");
  memset(memory, 0xFF, bytes);
  return memory;
}

void print_bytes(const void* bytes, size_t count) {
  require(fwrite(bytes, 1, count, stdout) == count, "cannot write the results");
}

double now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

void read_bytes(void* bytes, size_t count, FILE* inputs) {
  require(fread(bytes, 1, count, inputs) == count, "cannot read the inputs");
}

size_t read_number(FILE* inputs) {
  uint64_t number = 0;
  read_bytes(&number, sizeof number, inputs);
  return static_cast<size_t>(number);
}

/// The buffers of one call.
class Call {
 public:
  Call(const Model& model, FILE* inputs)
      : model_(model), buffers_(new void*[model.buffer_count]), bytes_(new size_t[model.buffer_count]) {
    for (size_t i = 0; i < model_.buffer_count; ++i) buffers_[i] = allocate(bytes_[i] = read_number(inputs));
    start_ = ftell(inputs);
    read_inputs(inputs);
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    for (size_t i = 0; i < model_.buffer_count; ++i) free(buffers_[i]);
    delete[] buffers_;
    delete[] bytes_;
  }

  void* const* buffers() const { return buffers_; }

  void read_inputs(FILE* inputs) {
    require(fseek(inputs, start_, SEEK_SET) == 0, "cannot read the inputs");
    for (size_t i = 0; i < model_.input_count; ++i) read_bytes(buffers_[i], bytes_[i], inputs);
  }

  void print_buffers() const {
    for (size_t i = 0; i < model_.buffer_count; ++i) print_bytes(buffers_[i], bytes_[i]);
  }

 private:
  const Model& model_;
  void** buffers_;
  size_t* bytes_;
  long start_ = 0;
};

class Instance {
 public:
  Instance(const Model& model, FILE* inputs)
      : model_(model),
        inputs_(inputs),
        count_(read_number(inputs)),
        arena_(allocate(model.arena_bytes)),
        state_(allocate(model.state_bytes)) {
    reset();
  }
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() {
    for (size_t i = 0; calls_ != nullptr && i < count_; ++i) delete calls_[i];
    delete[] calls_;
    free(state_);
    free(arena_);
  }

  void print_calls() {
    for (; next_ < count_; ++next_) {
      const Call call(model_, inputs_);
      check(model_.run(arena_, state_, call.buffers()));
      call.print_buffers();
      memset(arena_, 0xFF, model_.arena_bytes);
    }
  }

  void load_calls() {
    calls_ = new Call*[count_];
    for (size_t i = 0; i < count_; ++i) calls_[i] = new Call(model_, inputs_);
  }

  /// In seconds. It goes round and round the calls. A cache that fills up is emptied, which is not timed.
  double time_calls(long count) {
    // Fed its own output for long, a model may drift into subnormals, which are slow.
    for (size_t i = 0; model_.in_place && i < count_; ++i) calls_[i]->read_inputs(inputs_);
    double start = now();
    for (long i = 0; i < count; ++i, next_ = next_ + 1 == count_ ? 0 : next_ + 1) {
      int status = model_.run(arena_, state_, calls_[next_]->buffers());
      if (status == CacheFull) {
        const double paused = now();
        reset();
        start += now() - paused;
        status = model_.run(arena_, state_, calls_[next_]->buffers());
      }
      check(status);
    }
    return now() - start;
  }

 private:
  void reset() {
    if (model_.reset != nullptr) model_.reset(state_);
  }

  void check(int status) const {
    if (status == Ok) return;
    if (count_ > 1) fprintf(stderr, "at step %lu, ", static_cast<unsigned long>(next_));
    require(status != IndexOutOfRange, "an index is out of range");
    require(status != SizeOutOfRange, "a size is out of range");
    require(status != CacheFull, "the cache is full; give it more room with --dim");
    require(false, "it returned an unknown status");
  }

  const Model& model_;
  FILE* inputs_;
  const size_t count_;
  void* arena_;
  void* state_;
  Call** calls_ = nullptr;
  size_t next_ = 0;
};

/// Gives the number of calls to time at once.
long warm_up(Instance& instance, double seconds) {
  long batch = 1;
  const double end = now() + seconds;
  do {
    while (instance.time_calls(batch) < kShortestBatchSeconds) batch *= 2;
  } while (now() < end);
  return batch;
}

void print_samples(Instance& instance, double seconds) {
  instance.load_calls();
  const long batch = warm_up(instance, seconds / 5);
  const double end = now() + seconds;
  for (long count = 0; count < kFewestSamples || now() < end; ++count) {
    const double sample = instance.time_calls(batch) / static_cast<double>(batch);
    print_bytes(&sample, sizeof sample);
  }
}

}  // namespace
}  // namespace harness

int main(int argc, char** argv) {
  using namespace harness;
  require(argc == 3 || argc == 4, "usage: harness MODEL INPUTS [SECONDS]");
  FILE* inputs = fopen(argv[2], "rb");
  require(inputs != nullptr, "cannot open the inputs");
  Instance instance(kModels[atoi(argv[1])], inputs);
  if (argc == 4) {
    print_samples(instance, atof(argv[3]));
  } else {
    instance.print_calls();
  }
  fclose(inputs);
  require(fflush(stdout) == 0, "cannot write the results");
  return 0;
}
