// The narrow floats convert in vectors as they do one by one.
#include "runtime-min/narrow.h"

#include <gtest/gtest.h>

namespace ingot::rt {
namespace {

template <class Format, int N>
void check_vectors() {
  // Every exponent, with the leading bits of the fraction.
  for (uint32_t high = 0; high < 1U << 16; high += N) {
    const auto x = each_lane<Vec<N>>([&](int k) { return bits_as<float>((high + k) << 16); });
    const auto codes = narrow<Format>(x);
    const Vec<N> back = widen<Format>(codes);
    for (int k = 0; k < N; ++k) {
      ASSERT_EQ(codes[k], narrow<Format>(x[k]));
      ASSERT_EQ(bits_of(back[k]), bits_of(widen<Format>(codes[k])));
    }
  }
}

template <class Format>
class NarrowVectors : public testing::Test {};
using Formats = testing::Types<Float16, BFloat16, Float8E4M3FNUZ, Float8E8M0>;
TYPED_TEST_SUITE(NarrowVectors, Formats);

TYPED_TEST(NarrowVectors, MatchSingleNumbers) {
  check_vectors<TypeParam, 4>();
  check_vectors<TypeParam, 32>();
}

}  // namespace
}  // namespace ingot::rt
