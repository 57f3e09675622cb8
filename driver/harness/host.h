// What calls.h needs of a main program, for those that run on the host. It keeps to C headers, which are quick to
// parse.
#pragma once

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "calls.h"

namespace harness {

constexpr size_t kAlignment = 64;
constexpr double kSecondsPerTick = 1e-9;
constexpr int kFewestSamples = 10;

// NOLINTBEGIN(misc-definitions-in-headers): only one main program includes this.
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
// NOLINTEND(misc-definitions-in-headers)

}  // namespace harness
