// A handler may do very little, so it wakes a thread that tidies up. That starts only once there is something to tidy,
// since a second thread makes every shared pointer slower.
#include "driver/interrupts.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>
#include <tuple>

namespace ingot {
namespace {

std::mutex mutex;
Leftovers leftovers;
std::atomic<bool> has_leftovers = false;
std::atomic<int> caught = 0;
sem_t wake;
pid_t watched_process = 0;

[[noreturn]] void end_by(int signal) {
  std::signal(signal, SIG_DFL);
  kill(getpid(), signal);
  _exit(128 + signal);  // The first process of a container outlives that.
}

/// The mutex is held.
void end_if_caught() {
  if (caught == 0) return;
  for (const int child : leftovers.children) kill(child, caught);
  for (const std::string& folder : leftovers.folders) {
    // Another thread or a child may still be adding files.
    for (int tries = 0; tries < 100 && llvm::sys::fs::exists(folder); ++tries)
      std::ignore = llvm::sys::fs::remove_directories(folder);
  }
  end_by(caught);
}

void on_signal(int signal) {
  caught = signal;
  if (!has_leftovers || getpid() != watched_process) end_by(signal);  // A forked copy lacks the thread.
  sem_post(&wake);
}

void wait_for_signal() {
  // A time limit's alarm must interrupt the thread that waits for the child.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  while (sem_wait(&wake) != 0) continue;
  const std::lock_guard lock(mutex);
  end_if_caught();
}

/// A signal that is ignored, as under `nohup`, stays so.
void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_NODEFER;
  sigaction(signal, &action, nullptr);
}

void start_watching() {
  sem_init(&wake, 0, 0);
  std::thread(wait_for_signal).detach();
  watched_process = getpid();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) handle(signal, on_signal);
  handle(SIGXFSZ, [](int) {});  // The write then fails, as on a full disk.
}

}  // namespace

void uninterrupted(llvm::function_ref<void(Leftovers&)> action) {
  const std::lock_guard lock(mutex);
  if (watched_process == 0) start_watching();
  has_leftovers = true;
  end_if_caught();
  const auto finish = llvm::make_scope_exit([] {
    has_leftovers = !leftovers.folders.empty() || !leftovers.children.empty();
    end_if_caught();
  });
  action(leftovers);
}

}  // namespace ingot
