// The optional pool of threads. Unlike the rest of runtime-min, it uses the C++ library and the heap.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <new>
#include <thread>
#include <vector>

namespace ingot::rt {

using Task = void (*)(void* data, int index);

/// Every `step`th task from `first` on.
struct Job {
  Task task;
  void* data;
  int first, step, count;

  void run() const {
    for (int index = first; index < count; index += step) task(data, index);
  }
};

/// Kernels follow each other within microseconds, which is sooner than a sleeping thread wakes. So a thread spins, and
/// then lets others run. False if `ready` is still false after a millisecond.
template <class Ready>
bool spin_until(Ready ready) {
  for (int spins = 0; spins < 1000; ++spins) {
    if (ready()) return true;
#if defined(__GNUC__) && defined(__SSE2__)
    __builtin_ia32_pause();
#elif defined(__GNUC__) && defined(__aarch64__)
    __asm__ volatile("yield");
#endif
  }
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
  for (; std::chrono::steady_clock::now() < end; std::this_thread::yield()) {
    if (ready()) return true;
  }
  return false;
}

class alignas(64) Worker {
 public:
  Worker() : thread_([this] { serve(); }) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    post(State::Ended);
    thread_.join();
  }

  void offer(const Job& job) {
    job_ = job;
    post(State::Offered);
  }

  /// A job that the worker has not begun is done here, so a thread that is asleep or has no core delays nothing.
  void collect() {
    if (claim(State::Idle)) return job_.run();
    while (!spin_until([this] { return state_ == State::Idle; })) continue;
  }

 private:
  enum class State : unsigned char { Idle, Offered, Busy, Ended };

  bool claim(State next) {
    State offered = State::Offered;
    return state_ == offered && state_.compare_exchange_strong(offered, next);
  }

  void post(State state) {
    state_ = state;
    if (!asleep_) return;
    const std::lock_guard<std::mutex> lock(mutex_);
    asleep_ = false;
    alarm_.notify_one();
  }

  // Either this sees the new state, or `post` sees that it sleeps.
  void sleep() {
    std::unique_lock<std::mutex> lock(mutex_);
    asleep_ = true;
    if (state_ == State::Idle) alarm_.wait(lock, [this] { return !asleep_; });
    asleep_ = false;
  }

  void serve() {
    while (state_ != State::Ended) {
      if (!spin_until([this] { return state_ != State::Idle; })) sleep();
      if (!claim(State::Busy)) continue;
      job_.run();
      state_.store(State::Idle, std::memory_order_release);
    }
  }

  Job job_ = {};
  std::atomic<State> state_{State::Idle};
  std::atomic<bool> asleep_{false};
  std::mutex mutex_;
  std::condition_variable alarm_;
  std::thread thread_;  // It starts once the rest is ready.
};

class Pool {
 public:
  /// The caller of `run` is one of the threads. If the system refuses to start the others, there are fewer.
  explicit Pool(int threads) {
#if defined(__cpp_exceptions)
    try {
      hire(threads - 1);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): any number of threads gives the same results.
    }
#else
    hire(threads - 1);
#endif
  }

  /// Task k stays on one thread from call to call. While the workers serve one caller, another does its own tasks.
  void run(Task task, void* data, int count) {
    if (busy_.exchange(true, std::memory_order_acquire)) return Job{task, data, 0, 1, count}.run();
    const int threads = static_cast<int>(workers_.size()) + 1;
    for (int k = 1; k < threads && k < count; ++k) worker(k).offer({task, data, k, threads, count});
    Job{task, data, 0, threads, count}.run();
    for (int k = 1; k < threads && k < count; ++k) worker(k).collect();
    busy_.store(false, std::memory_order_release);
  }

 private:
  void hire(int count) {
    for (int k = 0; k < count; ++k) workers_.push_back(std::make_unique<Worker>());
  }
  Worker& worker(int thread) { return *workers_[static_cast<size_t>(thread - 1)]; }

  std::vector<std::unique_ptr<Worker>> workers_;
  std::atomic<bool> busy_{false};
};

}  // namespace ingot::rt
