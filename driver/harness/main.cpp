// The program that calls emitted code for `ingot run`, `verify` and `bench`. It is embedded in the compiler and built
// at every use, so it keeps to C headers, which are quick to parse.
//
//   harness MODEL INPUTS            prints the bytes of every buffer after one call
//   harness MODEL INPUTS SECONDS    prints, as doubles, samples of the time that one call takes
//
// The file INPUTS holds the length of every buffer, as a size_t, and then the bytes of the inputs.

#include <malloc.h>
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

class Instance {
 public:
  Instance(const Model& model, FILE* inputs)
      : model_(model),
        inputs_(inputs),
        arena_(allocate(model.arena_bytes)),
        buffers_(new void*[model.buffer_count]),
        bytes_(new size_t[model.buffer_count]) {
    require(fread(bytes_, sizeof *bytes_, model_.buffer_count, inputs_) == model_.buffer_count,
            "cannot read the inputs");
    for (size_t i = 0; i < model_.buffer_count; ++i) buffers_[i] = allocate(bytes_[i]);
    read_inputs();
  }
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() {
    for (size_t i = 0; i < model_.buffer_count; ++i) free(buffers_[i]);
    delete[] buffers_;
    delete[] bytes_;
    free(arena_);
  }

  void call() {
    const int status = model_.run(arena_, buffers_);
    if (status == 0) return;
    require(status != model_.index_out_of_range, "an index is out of range");
    require(status != model_.size_out_of_range, "a size is out of range");
    require(false, "it returned an unknown status");
  }

  /// In seconds.
  double time_calls(long count) {
    // Fed its own output for long, a model may drift into subnormals, which are slow.
    if (model_.in_place) read_inputs();
    const double start = now();
    for (long i = 0; i < count; ++i) call();
    return now() - start;
  }

  void print_buffers() const {
    for (size_t i = 0; i < model_.buffer_count; ++i) print_bytes(buffers_[i], bytes_[i]);
  }

 private:
  void read_inputs() {
    require(fseek(inputs_, static_cast<long>(model_.buffer_count * sizeof *bytes_), SEEK_SET) == 0,
            "cannot read the inputs");
    for (size_t i = 0; i < model_.input_count; ++i) {
      require(fread(buffers_[i], 1, bytes_[i], inputs_) == bytes_[i], "cannot read the inputs");
    }
  }

  const Model& model_;
  FILE* inputs_;
  void* arena_;
  void** buffers_;
  size_t* bytes_;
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
    instance.call();
    instance.print_buffers();
  }
  fclose(inputs);
  require(fflush(stdout) == 0, "cannot write the results");
  return 0;
}
