#include <gtest/gtest.h>

#include <cmath>

#include "runtime-min/casts.h"
#include "runtime-min/memory.h"

namespace ingot::rt {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity(), kNan = std::numeric_limits<float>::quiet_NaN();

// Floats spread over every exponent, and those that are special.
std::vector<float> samples() {
  std::vector<float> all = {0.0f, -0.0f, kInfinity, -kInfinity, kNan, 0.5f, -0.5f, 1.0f, -1.0f, 2.5f};
  for (uint64_t bits = 0; bits < 1ULL << 32; bits += 20011) all.push_back(bits_as<float>(static_cast<uint32_t>(bits)));
  return all;
}

template <class Width>
class Maths : public testing::Test {
 protected:
  static constexpr int kLanes = Width::value;

  template <class Function>
  static float apply(Function function, float x) {
    return read<float>(&static_cast<const Vec<kLanes>&>(function(splat<Vec<kLanes>>(x))));
  }
};

template <int N>
using Width = std::integral_constant<int, N>;
using Widths = testing::Types<Width<1>, Width<4>, Width<8>, Width<16>>;
TYPED_TEST_SUITE(Maths, Widths);

TYPED_TEST(Maths, RoundsAsLibmDoes) {
  for (const float x : samples()) {
    if (std::isnan(x)) continue;
    ASSERT_EQ(this->apply([](auto v) { return round_even(v); }, x), std::nearbyint(x));
    ASSERT_EQ(this->apply([](auto v) { return rt::floor(v); }, x), std::floor(x));
    ASSERT_EQ(this->apply([](auto v) { return rt::ceil(v); }, x), std::ceil(x));
  }
}

TYPED_TEST(Maths, ExtremesKeepNan) {
  EXPECT_TRUE(std::isnan(this->apply([](auto v) { return maximum(v, decltype(v){}); }, kNan)));
  EXPECT_TRUE(std::isnan(this->apply([](auto v) { return maximum(decltype(v){}, v); }, kNan)));
  EXPECT_TRUE(std::isnan(this->apply([](auto v) { return minimum(decltype(v){}, v); }, kNan)));
  EXPECT_TRUE(std::isnan(this->apply([](auto v) { return at_most(v, decltype(v){}); }, kNan)));
}

TEST(Integers, HaveNoUndefinedCases) {
  EXPECT_EQ(add(INT32_MAX, 1), INT32_MIN);
  EXPECT_EQ(mul(uint16_t{65535}, uint16_t{65535}), 1);
  EXPECT_EQ(divide(INT32_MIN, -1), INT32_MIN);
  EXPECT_EQ(divide(7, 0), 0);
  EXPECT_EQ(modulo(-7, 2), 1);
  EXPECT_EQ(rem(-7, 2), -1);
  EXPECT_EQ(power(-1, -3), -1);
  EXPECT_EQ(shift_left(uint8_t{1}, uint8_t{8}), 0);
  EXPECT_EQ(shift_right(-8, 40), -1);
  EXPECT_EQ(cast<int8_t>(300.0f), 127);
  EXPECT_EQ(cast<int64_t>(-kInfinity), INT64_MIN);
  EXPECT_EQ(cast<int32_t>(kNan), 0);
}

template <int N>
void expect_partial_loads() {
  std::vector<float> numbers(size_t{2} * N);
  for (size_t k = 0; k < numbers.size(); ++k) numbers[k] = static_cast<float>(k);
  for (int first = -1; first <= N; ++first) {
    for (int end = 0; end <= N; ++end) {
      const Vec<N> dense = load_lanes<N>(numbers.data(), 0, first, end, -1),
                   even = load_alternate<N>(numbers.data(), 0, first, end, -1);
      for (int k = 0; k < N; ++k) {
        ASSERT_EQ(dense[k], k >= first && k < end ? k : -1);
        ASSERT_EQ(even[k], k >= first && k < end ? 2 * k : -1);
      }
    }
  }
}

TEST(Memory, LoadsOnlyTheLanesAskedFor) {
  expect_partial_loads<4>();
  expect_partial_loads<8>();
  expect_partial_loads<16>();
}

}  // namespace
}  // namespace ingot::rt
