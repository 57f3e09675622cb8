#include "driver/compare.h"

#include <limits>

#include "tests/driver/support.h"

namespace ingot {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

bool matches(const std::vector<float>& got, const std::vector<float>& expected) {
  return compare_tensors(floats(got), floats(expected), 0.01).matches;
}

TEST(Compare, ScalesToleranceByTheLargestFiniteExpectedValue) {
  EXPECT_TRUE(matches({-100, 0.9F}, {-100, 0}));
  EXPECT_FALSE(matches({-100, 1.1F}, {-100, 0}));
  EXPECT_FALSE(matches({kInfinity, 2}, {kInfinity, 1}));
  EXPECT_TRUE(matches({}, {}));
}

TEST(Compare, NonFiniteValuesMatchOnlyThemselves) {
  EXPECT_TRUE(matches({kNan, -kInfinity}, {kNan, -kInfinity}));
  EXPECT_FALSE(matches({kNan}, {1}));
  EXPECT_FALSE(matches({1}, {kNan}));
  EXPECT_FALSE(matches({kInfinity}, {-kInfinity}));
}

TEST(Compare, IntegersMustBeEqual) {
  const int64_t large = int64_t{1} << 60;
  EXPECT_TRUE(compare_tensors(Tensor::of_ints({large}), Tensor::of_ints({large}), 0).matches);
  EXPECT_FALSE(compare_tensors(Tensor::of_ints({large + 1}), Tensor::of_ints({large}), 1).matches);
}

TEST(Compare, TypesMustBeEqual) {
  EXPECT_EQ(compare_tensors(floats({0}), Tensor(DType::F32, {1, 1}), 1).summary, "got f32[1], expected f32[1, 1]");
  EXPECT_FALSE(compare_tensors(floats({0}), Tensor(DType::F64, {1}), 1).matches);
}

TEST(Compare, PointsAtTheWorstElement) {
  const Tensor got = tensor_of<int32_t>(DType::I32, {2, 3}, {0, 1, 0, 0, 0, 7});
  EXPECT_THAT(compare_tensors(got, Tensor(DType::I32, {2, 3}), 0).summary,
              testing::StartsWith("2 of 6 differ; worst at [1, 2]: got 7, expected 0"));
}

}  // namespace
}  // namespace ingot
