// What the programs whose start is timed share. Each reads a request from a file, makes one call, and prints the
// outputs.
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

/// As in start.py.
struct Port {
  char name[256];
  int64_t type, rank, shape[8], bytes;
};

/// The file has this, then the ports, and then the inputs' bytes.
struct Counts {
  size_t inputs, outputs, arena_bytes;
};

inline void require(bool condition) {
  if (!condition) _exit(1);
}

template <class T>
T* allocate(size_t count) {
  constexpr size_t kAlignment = 64;
  void* memory = aligned_alloc(kAlignment, (count * sizeof(T) / kAlignment + 1) * kAlignment);
  require(memory != nullptr);
  return static_cast<T*>(memory);
}

struct Request : Counts {
  Port* ports;
  void** buffers;

  explicit Request(const char* path) : Counts{} {
    const int file = open(path, O_RDONLY);
    const auto take = [&](void* to, size_t bytes) { require(read(file, to, bytes) == static_cast<ssize_t>(bytes)); };
    take(static_cast<Counts*>(this), sizeof(Counts));
    ports = allocate<Port>(count());
    buffers = allocate<void*>(count());
    take(ports, count() * sizeof(Port));
    for (size_t k = 0; k < count(); ++k) buffers[k] = allocate<char>(ports[k].bytes);
    for (size_t k = 0; k < inputs; ++k) take(buffers[k], ports[k].bytes);
    close(file);
  }

  size_t count() const { return inputs + outputs; }

  void print_outputs() const {
    for (size_t k = inputs; k < count(); ++k)
      require(write(STDOUT_FILENO, buffers[k], ports[k].bytes) == ports[k].bytes);
  }
};
