// The most multiply-adds that a core does: independent chains of them, in registers, in the target's widest vectors.

#include "runtime-min/bytes.h"
#include "time_calls.h"

namespace {

using namespace ingot::rt;

// Enough to hide the latency of two units, and few enough for 16 registers.
constexpr int kChains = 12;
constexpr int kTrips = 1000;

/// Unknown to the compiler, as is what becomes of the sums.
volatile int seed = 1;

template <class V, class Step>
double time_chains(long count, Step step) {
  return time_calls(count, [&] {
    const V factor = splat<V>(seed);
    V sums[kChains];
    for (V& sum : sums) sum = splat<V>(seed);
    for (int trip = 0; trip < kTrips; ++trip) {
#pragma GCC unroll 12
      for (V& sum : sums) sum = step(sum, factor);
    }
    V total{};
#pragma GCC unroll 12
    for (const V& sum : sums) total = add(total, sum);
    [[maybe_unused]] const volatile V kept = total;
    return true;
  });
}

}  // namespace

/// In one call of `time_floats`. One of `time_bytes` has four times as many.
extern "C" [[gnu::visibility("default")]] int multiply_adds() { return kChains * kTrips * INGOT_LANES; }

extern "C" [[gnu::visibility("default")]] double time_floats(long count) {
  return time_chains<Vec<INGOT_LANES>>(count, [](auto sum, auto factor) { return mul_add(sum, factor, factor); });
}

extern "C" [[gnu::visibility("default")]] double time_bytes(long count) {
  return time_chains<Ints<INGOT_LANES>>(count, [](auto sum, auto factor) { return dot_unsigned(sum, factor, sum); });
}
