// What the parts of the stand-in's library share.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "stand_in_calls.h"

// From ASan, which every program on the stand-in links.
extern "C" void __asan_poison_memory_region(const volatile void* start, size_t bytes);
extern "C" void __asan_unpoison_memory_region(const volatile void* start, size_t bytes);

namespace stand_in {

// order.cpp

/// The order of blocks, warps and lanes in this process, from INGOT_SIM_ORDER.
enum class Order : uint8_t { Forward, Reverse, Shuffled };
Order order();
/// What memory holds before it is written. It differs with the order, so that reading it changes the results.
int poison();

/// The numbers below `count` in the process's order. If that is shuffled, each one made differs.
class Turns {
 public:
  explicit Turns(uint64_t count);

  /// It goes round again after `count` of them.
  uint64_t next() {
    at_ += step_;
    return at_ = at_ >= count_ ? at_ - count_ : at_;
  }

 private:
  uint64_t count_, at_, step_;
};

// symbols.cpp

struct Span {
  unsigned char* start;
  size_t bytes;
};

/// This program's `__shared__` variables, each with the unused bytes after it.
std::vector<std::pair<Span, Span>> find_shared_variables();
std::string name_of_function(const void* function);

// device_memory.cpp

void* allocate_on_device(size_t bytes);
/// False if no allocation starts there.
bool free_on_device(void* memory);
/// Whether all the bytes lie in one allocation.
bool is_on_device(const void* start, size_t bytes);
/// Only during this can the memory be touched.
void with_device_memory(const std::function<void()>& work);

// shared_memory.cpp

constexpr size_t kUsualSharedLimit = 48 << 10;
/// The most that a kernel can ask for.
constexpr size_t shared_limit(int architecture) {
  return (architecture < 80 ? 64 : architecture < 90 ? 99 : 227) << 10;
}

/// The shared memory of one launch.
class SharedMemory {
 public:
  SharedMemory(const void* kernel, size_t dynamic_bytes, size_t limit);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  /// Poisons it, once a block has run.
  void clear();

 private:
  void find_written();

  std::vector<size_t>& used_;  ///< The variables that the kernel has been seen to write.
  size_t dynamic_bytes_, limit_;
  uint64_t clearings_ = 0;
};

// fibers.cpp

struct Fiber;
/// One that is idle, or else a new one, which will start in `body`.
Fiber* take_fiber(void (*body)());
void give_back(Fiber* fiber);
Fiber* main_fiber();
/// Returns when some fiber switches back to `from`.
void switch_fiber(Fiber* from, Fiber* to);

// threads.cpp

struct Launch {
  const void* kernel;
  void (*call)(const void* closure);
  std::vector<unsigned char> closure;
  dim3 grid, block;
  size_t dynamic_shared_bytes, shared_limit;
  bool cooperative = false;
  unsigned cluster_blocks = 1;
  bool starts_early = false;  ///< It may begin before the launch ahead of it has finished.
};

inline uint64_t volume(dim3 size) { return uint64_t{size.x} * size.y * size.z; }

void run_launch(const Launch& launch);
/// The kernel, block and thread that are running, or nothing.
std::string whereabouts();

/// Works on the lanes' `slots` once all in `mask` have come.
using Combine = void (*)(unsigned mask, void* const* slots);
void meet_warp(unsigned mask, void* slot, Combine combine);

}  // namespace stand_in
