// The harness's main program on an emulated board, which reaches the host's files by semihosting. The emulator's clock
// takes one nanosecond over each instruction.
//
// To measure, it prints as doubles the instructions of the mean call and the most bytes of stack that a call used.

#include "../calls.h"

// The start-up code and the linker script define these.
extern "C" {
uintptr_t board_semihost(uintptr_t operation, const void* arguments);
uint64_t board_ticks();
/// Runs two instructions that many times.
void board_spin(uint32_t count);
/// The caller's.
uint32_t* board_stack_pointer();
extern uint32_t board_stack_bottom[];
extern unsigned char board_heap_start[], board_heap_end[];
}

namespace harness {
namespace {

enum Operation : uint8_t { Open = 0x01, Write = 0x05, Read = 0x06, Seek = 0x0A, ExitExtended = 0x20 };
/// Opening `:tt` in these modes gives the emulator's own streams.
enum Stream : uint8_t { Input = 0, Output = 4, Errors = 8 };
constexpr uintptr_t kApplicationExit = 0x20026;

constexpr unsigned char kGuard = 0xA5;
constexpr size_t kGuardBytes = 64;
constexpr uint32_t kUnusedStack = 0xDEC0ADDE;

template <class... Arguments>
uintptr_t semihost(Operation operation, Arguments... arguments) {
  const uintptr_t words[] = {(uintptr_t)arguments...};  // NOLINT(google-readability-casting): numbers and pointers.
  return board_semihost(operation, words);
}

template <Stream Mode>
uintptr_t handle() {
  static uintptr_t opened = 0;
  if (opened == 0) opened = semihost(Open, ":tt", Mode, 3);
  return opened;
}

[[noreturn]] void exit_with(int status) {
  for (;;) semihost(ExitExtended, kApplicationExit, status);
}

/// Stands before the guard that is before each allocation.
struct Block {
  unsigned char* earlier_top;
  size_t bytes;
};

unsigned char* heap_top = board_heap_start;
bool aligns_well = false;

bool is_guard(const unsigned char* bytes) {
  for (size_t k = 0; k < kGuardBytes; ++k) {
    if (bytes[k] != kGuard) return false;
  }
  return true;
}

// A timer counts at a whole number of megahertz, so rounding to that keeps the longest runs exact.
double instructions_per_tick() {
  constexpr uint32_t kInstructions = 200'000;
  const uint64_t start = ticks();
  board_spin(kInstructions / 2);
  const uint64_t megahertz = ((ticks() - start) * 1000 + kInstructions / 2) / kInstructions;
  require(megahertz > 0, "the board's timer does not run");
  return 1000 / static_cast<double>(megahertz);
}

struct Usage {
  uint64_t ticks = 0;
  size_t stack_bytes = 0;

  // Marks the free stack, and afterwards finds the lowest mark that is gone.
  __attribute__((noinline)) int operator()(const Model& model, void* arena, void* state, void* const* buffers) {
    volatile uint32_t* const top = board_stack_pointer();
    volatile uint32_t* word = board_stack_bottom;
    while (word < top) *word++ = kUnusedStack;
    const uint64_t start = board_ticks();
    const int status = model.run(arena, state, buffers);
    ticks += board_ticks() - start;
    for (word = board_stack_bottom; word < top && *word == kUnusedStack;) ++word;
    require(word > board_stack_bottom, "the stack overflowed");
    const size_t used = static_cast<size_t>(top - word) * sizeof(uint32_t);
    if (used > stack_bytes) stack_bytes = used;
    return status;
  }
};

void measure(Instance& instance, bool each_kernel) {
  Profile profile(instance.model);
  const double scale = instructions_per_tick(), calls = static_cast<double>(instance.call_count);
  Usage usage;
  instance.each_call([&](const Call& call) { return instance.run(call, usage); });
  if (each_kernel) return profile.print(calls, scale);
  print_number((static_cast<double>(usage.ticks) - profile.overhead()) * scale / calls);
  print_number(static_cast<double>(usage.stack_bytes));
}

void serve() {
  const Request request;
  aligns_well = request.task != Run;
  Instance instance(request);
  if (request.task == Run) return instance.print_calls();
  measure(instance, request.task == MeasureKernels);
}

}  // namespace

void complain(const char* text) { semihost(Write, handle<Errors>(), text, strlen(text)); }

void complain(size_t number) {
  if (number >= 10) complain(number / 10);
  const char digit[] = {static_cast<char>('0' + number % 10), '\0'};
  complain(digit);
}

void give_up() { exit_with(1); }

// Unless it is measured, a buffer is at an odd multiple of its alignment, so that code which counts on more faults.
void* allocate(size_t bytes, size_t alignment) {
  if (aligns_well && alignment < alignof(uint64_t)) alignment = alignof(uint64_t);
  unsigned char* memory = heap_top + sizeof(Block) + kGuardBytes;
  while (reinterpret_cast<uintptr_t>(memory) % (2 * alignment) != alignment) ++memory;
  const ptrdiff_t room = board_heap_end - memory - static_cast<ptrdiff_t>(kGuardBytes);
  require(room >= 0 && bytes <= static_cast<size_t>(room), "the board has not enough memory");
  const Block block{heap_top, bytes};
  memcpy(memory - kGuardBytes - sizeof block, &block, sizeof block);
  memset(memory - kGuardBytes, kGuard, kGuardBytes);
  memset(memory + bytes, kGuard, kGuardBytes);
  heap_top = memory + bytes + kGuardBytes;
  return memory;
}

void release(void* memory) {
  const auto* start = static_cast<const unsigned char*>(memory);
  require(is_guard(start - kGuardBytes), "it wrote before the start of a buffer");
  Block block;
  memcpy(&block, start - kGuardBytes - sizeof block, sizeof block);
  require(is_guard(start + block.bytes), "it wrote past the end of a buffer");
  heap_top = block.earlier_top;
}

void read_request(size_t offset, void* bytes, size_t count) {
  require(semihost(Seek, handle<Input>(), offset) == 0 && semihost(Read, handle<Input>(), bytes, count) == 0,
          "cannot read the inputs");
}

void print_bytes(const void* bytes, size_t count) {
  require(semihost(Write, handle<Output>(), bytes, count) == 0, "cannot write the results");
}

uint64_t ticks() { return board_ticks(); }

}  // namespace harness

extern "C" void board_main() {
  harness::serve();
  harness::exit_with(0);
}

/// The driver puts the name of the function in the place of the address.
extern "C" void board_fault(const char* cause, size_t address) {
  harness::complain(cause);
  harness::complain(" at address ");
  harness::complain(address);
  harness::give_up();
}
