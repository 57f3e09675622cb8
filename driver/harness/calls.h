// Makes the calls that `ingot run`, `verify` and `bench` ask for, on the host, a board or a GPU. It is embedded in the
// compiler and built at every use, so it needs no more than a board has.
//
// The request on standard input is numbers of 64 bits: the model, the task, the nanoseconds to measure for, and the
// number of calls. For each call, the length of every buffer and the bytes of the inputs follow. State is carried from
// call to call.
#pragma once

#include <stdint.h>
#include <string.h>

#include "models.h"

namespace harness {

// Each main program defines these.
void complain(const char* text);
void complain(size_t number);
[[noreturn]] void give_up();
/// Exact in size, so that an overrun can be seen. It may be aligned no better than is asked.
void* allocate(size_t bytes, size_t alignment);
/// In the reverse of the order of allocation.
void release(void* memory);
void read_request(size_t offset, void* bytes, size_t count);
void print_bytes(const void* bytes, size_t count);
uint64_t ticks();

inline void require(bool condition, const char* complaint) {
  if (condition) return;
  complain(complaint);
  give_up();
}

inline void print_number(double number) { print_bytes(&number, sizeof number); }

/// Where a model's tensors are.
struct Memory {
  void* (*allocate)(size_t bytes, size_t alignment);
  void (*release)(void* memory);
  void (*fill)(void* memory, int byte, size_t count);
  void (*read_request)(size_t offset, void* memory, size_t count);
  void (*print)(const void* memory, size_t count);
};

inline constexpr Memory kOwnMemory = {allocate, release,
                                      [](void* memory, int byte, size_t count) { memset(memory, byte, count); },
                                      read_request, print_bytes};

template <class T>
class Array {
 public:
  /// It starts full of NaN, so that what is never written shows.
  explicit Array(size_t count, size_t alignment = alignof(T), const Memory& memory = kOwnMemory)
      : memory_(memory), bytes_(count * kElementBytes), start_(memory.allocate(bytes_, alignment)) {
    fill(0xFF);
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { memory_.release(start_); }

  void fill(int byte) { memory_.fill(start_, byte, bytes_); }
  T* data() const { return static_cast<T*>(start_); }
  T& operator[](size_t k) const { return data()[k]; }

 private:
  static constexpr size_t kElementBytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer.

  const Memory& memory_;
  size_t bytes_;
  void* start_;
};

struct Request {
  uint64_t model, task, nanoseconds, calls;

  Request() { read_request(0, this, sizeof *this); }
};

/// The buffers of one call.
class Call {
 public:
  /// Moves `offset` past this call's part of the request.
  Call(const Model& model, size_t& offset, const Memory& memory = kOwnMemory)
      : model_(model), memory_(memory), bytes_(model.buffer_count), buffers_(model.buffer_count) {
    read_request(offset, bytes_.data(), model.buffer_count * sizeof(uint64_t));
    start_ = offset + model.buffer_count * sizeof(uint64_t);
    for (size_t i = 0; i < model.buffer_count; ++i) {
      buffers_[i] = memory_of(i).allocate(length(i), static_cast<size_t>(model.element_bytes[i]));
      memory_of(i).fill(buffers_[i], 0xFF, length(i));
    }
    offset = read_inputs();
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    for (size_t i = model_.buffer_count; i-- > 0;) memory_of(i).release(buffers_[i]);
  }

  void* const* buffers() const { return buffers_.data(); }

  /// Gives the offset at which they end.
  size_t read_inputs() const {
    size_t offset = start_;
    for (size_t i = 0; i < model_.input_count; offset += length(i++))
      memory_of(i).read_request(offset, buffers_[i], length(i));
    return offset;
  }

  void print_buffers() const {
    for (size_t i = 0; i < model_.buffer_count; ++i) memory_of(i).print(buffers_[i], length(i));
  }

 private:
  size_t length(size_t buffer) const { return static_cast<size_t>(bytes_[buffer]); }
  const Memory& memory_of(size_t buffer) const { return buffer < model_.size_count ? kOwnMemory : memory_; }

  const Model& model_;
  const Memory& memory_;
  Array<uint64_t> bytes_;
  Array<void*> buffers_;
  size_t start_;
};

/// A model with its arena and its state.
class Instance {
 public:
  explicit Instance(const Request& request, const Memory& memory = kOwnMemory)
      : model(kModels[request.model]),
        call_count(static_cast<size_t>(request.calls)),
        memory_(memory),
        arena_(model.arena_bytes, model.alignment, memory),
        state_(model.state_bytes, model.alignment, memory) {
    if (model.load != nullptr) model.load();
    reset();
  }

  void reset() {
    if (model.reset != nullptr) model.reset(state_.data());
  }

  /// `caller` gets the model and the arguments of its `run`, and so can measure that alone.
  template <class Caller>
  int run(const Call& call, Caller&& caller) {
    if (model.copy_in != nullptr) model.copy_in(arena_.data(), call.buffers());
    const int status = caller(model, arena_.data(), state_.data(), call.buffers());
    if (model.copy_out != nullptr) model.copy_out(arena_.data(), call.buffers());
    return status;
  }

  int run(const Call& call) {
    return run(call, [](const Model& called, auto... arguments) { return called.run(arguments...); });
  }

  void check(int status, size_t step) const {
    if (status == Ok) return;
    if (call_count > 1) {
      complain("at step ");
      complain(step);
      complain(", ");
    }
    require(status != IndexOutOfRange, "an index is out of range");
    require(status != SizeOutOfRange, "a size is out of range");
    require(status != CacheFull, "the cache is full; give it more room with --dim");
    require(false, "it returned an unknown status");
  }

  /// Goes through the request once. `use` runs each call, and gives its status.
  template <class Use>
  void each_call(Use use) {
    size_t offset = sizeof(Request);
    for (size_t step = 0; step < call_count; ++step) {
      check(use(Call(model, offset, memory_)), step);
      arena_.fill(0xFF);
    }
  }

  void print_calls() {
    each_call([this](const Call& call) {
      const int status = run(call);
      call.print_buffers();
      return status;
    });
  }

  const Model& model;
  const size_t call_count;

 private:
  const Memory& memory_;
  Array<unsigned char> arena_, state_;
};

/// Adds up the ticks between the hooks of a model that has them. There is one at a time.
class Profile {
 public:
  explicit Profile(const Model& model) : count_(model.kernel_count), kernels_(count_ + 1) {
    current_ = this;
    kernels_.fill(0);
    // A spare entry finds what the hooks themselves take.
    const uint64_t start = ticks();
    for (int trial = 0; trial < kTrials; ++trial) {
      begin_kernel(static_cast<int>(count_));
      end_kernel(static_cast<int>(count_));
    }
    whole_hooks_ = static_cast<double>(ticks() - start) / kTrials;
  }

  void clear() {
    for (size_t k = 0; k < count_; ++k) kernels_[k] = {};
  }

  static void begin() {
    if (current_ != nullptr) current_->began_ = ticks();
  }
  static void end(int kernel) {
    const uint64_t now = ticks();
    if (current_ == nullptr) return;
    Entry& entry = current_->kernels_[static_cast<size_t>(kernel)];
    entry.ticks += now - current_->began_;
    ++entry.calls;
  }

  /// What the hooks have added to all calls so far.
  double overhead() const {
    uint64_t calls = 0;
    for (size_t k = 0; k < count_; ++k) calls += kernels_[k].calls;
    return static_cast<double>(calls) * whole_hooks_;
  }

  /// For each kernel, how often it runs and what it takes in one of the model's calls.
  void print(double model_calls, double units_per_tick) const {
    const double between_hooks = static_cast<double>(kernels_[count_].ticks) / kTrials;
    for (size_t k = 0; k < count_; ++k) {
      const auto calls = static_cast<double>(kernels_[k].calls);
      const double own = static_cast<double>(kernels_[k].ticks) - calls * between_hooks;
      print_number(calls / model_calls);
      print_number(own > 0 ? own * units_per_tick / model_calls : 0);
    }
  }

 private:
  struct Entry {
    uint64_t calls, ticks;
  };
  static constexpr int kTrials = 1000;
  static inline Profile* current_ = nullptr;

  size_t count_;
  Array<Entry> kernels_;
  uint64_t began_ = 0;
  double whole_hooks_ = 0;
};

// NOLINTBEGIN(misc-definitions-in-headers): the table calls them, and only one main program includes this.
__attribute__((noinline)) void begin_kernel(int) { Profile::begin(); }
__attribute__((noinline)) void end_kernel(int kernel) { Profile::end(kernel); }
// NOLINTEND(misc-definitions-in-headers)

}  // namespace harness
