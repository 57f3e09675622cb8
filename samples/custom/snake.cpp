// The Snake activation. As a scalar function, it fuses into the kernel before it.
#include <ingot/op.h>
#include <math.h>

static float square(float x) { return x * x; }

INGOT_OP("Snake")
float snake(float x, float alpha = 1) { return x + square(sinf(alpha * x)) / alpha; }

INGOT_GRADIENT("Snake", "x")
float snake_dx(float x, float dy, float alpha = 1) { return dy * (1 + sinf(2 * alpha * x)); }
