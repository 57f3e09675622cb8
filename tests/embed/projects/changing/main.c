#include <stdalign.h>
#include <stdio.h>

#include "shifted.h"

int main(void) {
  alignas(SHIFTED_ARENA_ALIGNMENT) static unsigned char arena[SHIFTED_ARENA_BYTES + 1];
  float x[] = {1, 10}, y[2];
  if (shifted_run(arena, x, y) != SHIFTED_OK) return 1;
  printf("%g %g\n", y[0], y[1]);
  return 0;
}
