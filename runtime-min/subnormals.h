// A decaying state ends in subnormal numbers, which some processors take a hundred times as long over.
#pragma once

#include "runtime-min/core.h"

namespace ingot::rt {

/// FlushSubnormals: while it lives, subnormals count as zero. Then the caller's mode and flags are back.
class FlushSubnormals {
 public:
  FlushSubnormals() : callers_(get()) { set(callers_ | kFlush); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals() { set(callers_); }

 private:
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
  Mode callers_;
};

}  // namespace ingot::rt
