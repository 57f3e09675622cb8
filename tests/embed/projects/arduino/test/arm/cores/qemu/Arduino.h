// What the example sketch uses of a board's core, and the macros that cores are known for.
#pragma once

#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define abs(x) ((x) > 0 ? (x) : -(x))

extern "C" {
#include "board.h"
void setup();
void loop();
}

inline unsigned long micros() { return 0; }
inline void delay(unsigned long) {}

static const struct {
  void begin(long) const {}
  void print(unsigned long) const { ::print("Some"); }
  void println(const char* text) const {
    ::print(text);
    ::print("\n");
  }
} Serial;
