#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "runtime-min/casts.h"
#include "runtime-min/memory.h"

namespace ingot::rt {
namespace {

template <class Width>
class IntegerLanes : public testing::Test {};

using Widths =
    testing::Types<std::integral_constant<int, 4>, std::integral_constant<int, 8>, std::integral_constant<int, 16>>;
TYPED_TEST_SUITE(IntegerLanes, Widths);

TYPED_TEST(IntegerLanes, FixedPointRoundsAsLongArithmeticDoes) {
  using V = Ints<TypeParam::value>;
  std::mt19937 random(1);
  const std::array<int32_t, 6> edges = {INT32_MIN, INT32_MAX, 1 << 30, -1, 0, 3};
  const auto any = [&](int) {
    return random() % 2 == 0 ? edges[random() % edges.size()] : static_cast<int32_t>(random());
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const V a = each_lane<V>(any), b = each_lane<V>(any), product = mul_high(a, b), shifted = round_shift(a, b);
    for (int k = 0; k < lanes_of<V>; ++k) {
      ASSERT_EQ(product[k], std::min<int64_t>((int64_t{a[k]} * b[k] + (1 << 30)) >> 31, INT32_MAX));
      ASSERT_EQ(shifted[k], std::llround(std::ldexp(a[k], -(b[k] & 31))));
    }
  }
}

template <int N, class T>
void expect_guarded_loads() {
  for (int first = 0; first < N; ++first) {
    for (int end = first + 1; end <= N; ++end) {
      std::vector<T> data(2 * (end - first) - 1);
      std::iota(data.begin(), data.end(), static_cast<T>(-9));
      const Ints<N> next = load_int_lanes<N>(data.data(), -first, first, end, 77);
      const Ints<N> alternate = load_alternate_ints<N>(data.data(), Index{-2} * first, first, end, 77);
      for (int k = 0; k < N; ++k) {
        ASSERT_EQ(next[k], k >= first && k < end ? data[k - first] : 77);
        ASSERT_EQ(alternate[k], k >= first && k < end ? data[size_t{2} * (k - first)] : 77);
      }
    }
  }
}

TYPED_TEST(IntegerLanes, GuardedLoadsFillTheOtherLanes) {
  expect_guarded_loads<TypeParam::value, int8_t>();
  expect_guarded_loads<TypeParam::value, uint8_t>();
  expect_guarded_loads<TypeParam::value, int16_t>();
  expect_guarded_loads<TypeParam::value, int32_t>();
}

}  // namespace
}  // namespace ingot::rt
