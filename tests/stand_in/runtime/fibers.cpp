// A switch saves three registers and makes no system call, unlike swapcontext.
#include <sys/mman.h>
#include <ucontext.h>

#include <utility>

#include "internal.h"

namespace stand_in {

struct Fiber {
  void* registers[5];
  void (*body)();  ///< Null once it has started.
};

namespace {

constexpr size_t kStackBytes = 1 << 20, kGuardBytes = 16 << 10;

std::vector<Fiber*> idle;

[[gnu::noinline]] void start(Fiber* fiber) {
  static size_t count = 0;
  void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) fault("there is no memory for another thread's stack");
  __asan_poison_memory_region(stack, kGuardBytes);
  static ucontext_t context;
  getcontext(&context);
  // Stacks that all ended alike would compete for a few sets of the cache.
  context.uc_stack = {.ss_sp = stack, .ss_size = kStackBytes - ++count % 64 * 320};
  makecontext(&context, std::exchange(fiber->body, nullptr), 0);
  setcontext(&context);
}

// A function that calls __builtin_setjmp may not also jump.
[[gnu::noinline]] void resume(Fiber* fiber) {
  if (fiber->body != nullptr) start(fiber);
  __builtin_longjmp(fiber->registers, 1);
}

}  // namespace

Fiber* take_fiber(void (*body)()) {
  if (idle.empty()) return new Fiber{.body = body};
  Fiber* fiber = idle.back();
  idle.pop_back();
  return fiber;
}

void give_back(Fiber* fiber) { idle.push_back(fiber); }

Fiber* main_fiber() {
  static Fiber fiber;
  return &fiber;
}

void switch_fiber(Fiber* from, Fiber* to) {
  if (__builtin_setjmp(from->registers) == 0) resume(to);
}

}  // namespace stand_in
