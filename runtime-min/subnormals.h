// A decaying state ends in subnormal numbers, which some processors take a hundred times as long over.
#pragma once

#include "runtime-min/core.h"

namespace ingot::rt {

/// FloatMode: the register that controls floating-point arithmetic.
struct FloatMode {
#if defined(__GNUC__) && defined(__SSE2__)
  using Mode = uint32_t;
  static constexpr Mode kFlush = 0x8040;  // MXCSR's flush-to-zero and denormals-are-zero.
  static Mode get() {
    Mode mode;
    __asm__ volatile("stmxcsr %0" : "=m"(mode) : : "memory");
    return mode;
  }
  static void set(Mode mode) { __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory"); }
#elif defined(__GNUC__) && defined(__aarch64__)
  using Mode = uint64_t;
  static constexpr Mode kFlush = Mode{1} << 24;  // FPCR.FZ.
  static Mode get() {
    Mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode) : : "memory");
    return mode;
  }
  static void set(Mode mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
  // Microcontrollers take no longer over subnormals.
  using Mode = int;
  static constexpr Mode kFlush = 0;
  static Mode get() { return 0; }
  static void set(Mode) {}
#endif
};

/// with_subnormals_flushed: runs `body` with subnormals as zero. Then the caller's mode and flags are back.
template <class Body>
INGOT_INLINE int with_subnormals_flushed(Body body) {
  // A destructor would need the C++ library's support for exceptions.
  const auto callers = FloatMode::get();
  FloatMode::set(callers | FloatMode::kFlush);
  const int status = body();
  FloatMode::set(callers);
  return status;
}

}  // namespace ingot::rt
