// One operator of each form.
#include <ingot/op.h>

#include <cmath>

#include "helpers.h"

#define TWICE(x) (2 * (x))

using namespace ingot;

namespace mine {

constexpr Line kLines[] = {{1, 0}, {-1, 10}};

// No operator calls this.
float never_used(float x) { return x; }

INGOT_OP("Bend")
float bend(float x, float limit, Attribute<int> line) { return std::fmin(TWICE(kLines[line].at(x)), limit); }

}  // namespace mine

template <class T>
INGOT_OP("Step")
T step(T x, int by = 3) {
  return static_cast<T>(x + static_cast<T>(by));
}

INGOT_OP("Repeat")
INGOT_SHAPES("x[n, t] -> [n, t * times[1]]")
float repeat(In<float> x, At<2> at, List<int> times, In<float> extra = {}) {
  return x(at[0], at[1] / times[1]) + (extra ? extra[0] : 0);
}

INGOT_OP("Peak")
INGOT_SHAPES("x[..., t] -> value[...], place[...], sizes[t]")
void peak(In<float> x, Out<float> value, Out<int64_t> place, Scratch<float> sizes, int t, const char* by = "value") {
  for (Index row = 0; row < value.size(); ++row) {
    place[row] = 0;
    for (int k = 0; k < t; ++k) sizes[k] = by[0] == 'm' ? std::fabs(x[row * t + k]) : x[row * t + k];
    for (int k = 0; k < t; ++k) place[row] = sizes[k] > sizes[static_cast<Index>(place[row])] ? k : place[row];
    value[row] = x[row * t + static_cast<Index>(place[row])];
  }
}

INGOT_OP("Weigh")
INGOT_SHAPES("x[n, t]")
INGOT_IN_PLACE("x")
void weigh(const float* x, float* y, Index n, Index t, Table<float> factors) {
  for (Index k = 0; k < n * t; ++k) y[k] = x[k] * factors[k % t];
}
