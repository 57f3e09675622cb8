// A causal convolution whose seven taps lie 1, 1, 2, 3, 5 and 8 steps apart. One body serves the CPU and CUDA.
#include <ingot/op.h>

using namespace ingot;

constexpr int kGaps[] = {0, 1, 1, 2, 3, 5, 8};

INGOT_OP("FibonacciConv")
INGOT_SHAPES("x[n, c, t], w[m, c, 7] -> [n, m, t]")
float fibonacci_conv(In<float> x, In<float> w, At<3> at) {
  const auto [n, m, t] = at;
  float sum = 0;
  for (Index c = 0; c < x.size(1); ++c) {
    for (Index k = 0, from = t; k < 7; ++k) {
      from -= kGaps[k];
      if (from >= 0) sum += w(m, c, k) * x(n, c, from);
    }
  }
  return sum;
}
