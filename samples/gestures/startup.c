// Takes any Cortex-M from reset to main. Text and the exit status go to the debugger, here QEMU, by semihosting.
#include <stdint.h>

#include "board.h"

// From firmware.ld.
extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

int main(void);

enum { kWriteString = 0x04, kExit = 0x18, kApplicationExit = 0x20026, kRunTimeError = 0x20023 };

static void semihost(uint32_t operation, uintptr_t argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

void print(const char* text) { semihost(kWriteString, (uintptr_t)text); }

static void fault(void) {
  print("The processor faulted.\n");
  for (;;) semihost(kExit, kRunTimeError);
}

void reset(void) {
#if defined(__ARM_FP)
  // Helium's integer instructions need the floating-point unit to be on, too.
  *(volatile uint32_t*)0xE000ED88 |= 0xFU << 20;
  __asm__ volatile("dsb\n isb" : : : "memory");
#endif
  const uint32_t* from = data_image;
  for (uint32_t* word = data_start; word < data_end; ++word) *word = *from++;
  for (uint32_t* word = bss_start; word < bss_end; ++word) *word = 0;
  const int status = main();
  for (;;) semihost(kExit, status == 0 ? kApplicationExit : kRunTimeError);
}

// No other exception is enabled, so each becomes a hard fault.
__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} kVectors = {stack_top, reset, fault, fault};
