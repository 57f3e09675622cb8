#include "runtime-min/roll.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

namespace ingot::rt {
namespace {

template <Index... Extents>
void expect_rolls(int rounds = 25) {
  constexpr size_t kRank = sizeof...(Extents);
  constexpr Index kExtents[] = {Extents...}, kBytes = (Extents * ...);
  std::mt19937 random(1);
  std::vector<Byte> data(kBytes), expected(kBytes), copy(kBytes);
  for (int round = 0; round < rounds; ++round) {
    for (Byte& byte : data) byte = static_cast<Byte>(random());
    Index shifts[kRank];
    for (size_t k = 0; k < kRank; ++k) {
      shifts[k] = std::array{Index(random()), Index(random()), kExtents[k] / 2, kExtents[k] - 1,
                             Index{0}}[(round + random()) % 5] %
                  kExtents[k];
    }
    for (Index from = 0; from < kBytes; ++from) {
      Index to = 0, stride = 1;
      for (size_t k = kRank; k-- > 0; stride *= kExtents[k]) to += (from / stride + shifts[k]) % kExtents[k] * stride;
      expected[to] = data[from];
    }
    roll<Extents...>(copy.data(), data.data(), shifts);
    ASSERT_TRUE(copy == expected) << "round " << round;
    roll_in_place<Extents...>(data.data(), shifts);
    ASSERT_TRUE(data == expected) << "in place, round " << round;
  }
}

TEST(Roll, OneAxis) {
  expect_rolls<5>();
  expect_rolls<100>();
  expect_rolls<50021>();
}

TEST(Roll, PastTheCacheToAnyAlignment) {
  constexpr Index kRows = 8009, kRow = 3301;
  std::vector<Byte> from(kRows * kRow), expected(from.size()), to(from.size() + 80);
  for (size_t k = 0; k < from.size(); ++k) from[k] = static_cast<Byte>(k * 2654435761U >> 13);
  const Index shifts[] = {17, 40};
  copy_rolled<kRows, kRow>(expected.data(), from.data(), shifts);
  for (const Index offset : {0, 4, 16, 48, 63}) {
    std::ranges::fill(to, 0);
    roll<kRows, kRow>(to.data() + offset, from.data(), shifts);
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), to.begin() + offset)) << offset;
    EXPECT_EQ(to[from.size() + offset], 0);
  }
}

TEST(Roll, SmallSlabs) { expect_rolls<700, 12>(); }
TEST(Roll, SlabsThatFitTheScratch) { expect_rolls<12, 7, 60>(); }
TEST(Roll, SlabsLargerThanTheScratch) { expect_rolls<12, 9001>(); }
TEST(Roll, LargeSlabsOfLargeSlabs) { expect_rolls<4, 6, 3500>(); }

}  // namespace
}  // namespace ingot::rt
