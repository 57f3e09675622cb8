#include "frontend/grad/inverse.h"

#include <gtest/gtest.h>

#include <random>

#include "ir/walk.h"
#include "tests/support/random_graph.h"

namespace ingot::frontend {
namespace {

/// Each point of a domain that passes a guard, with what an index gives there.
std::multiset<std::pair<Ints, Ints>> pairs_of(const Access& access, const Ints& shape, const Ints& extents) {
  const auto slots = slot_names('r', extents.size(), slot_names('i', shape.size()));
  const auto compiled = [&](const Shape& exprs) {
    std::vector<CompiledIndex> all;
    for (const IndexExpr& expr : exprs) all.emplace_back(expr, slots);
    return all;
  };
  const std::vector<CompiledIndex> index = compiled(access.index), guard = compiled(access.guard);
  Ints whole = shape;
  whole.insert(whole.end(), extents.begin(), extents.end());
  std::multiset<std::pair<Ints, Ints>> pairs;
  for_each_point(whole, 0, [&](const Ints& point) {
    if (std::ranges::any_of(guard, [&](const CompiledIndex& condition) { return condition(point.data()) < 0; })) return;
    Ints image;
    for (const CompiledIndex& position : index) image.push_back(position(point.data()));
    pairs.emplace(Ints(point.begin(), point.begin() + std::ssize(shape)), image);
  });
  return pairs;
}

TEST(Inverse, FindsEachReaderOnce) {
  int inverted = 0;
  const std::vector<uint32_t> all = seeds(600);
  for (const uint32_t seed : all) {
    std::mt19937 random(seed);
    const auto pick = [&](int64_t lo, int64_t hi) { return lo + static_cast<int64_t>(random() % (hi - lo + 1)); };
    Ints domain(pick(1, 3)), shape(pick(1, 2));
    for (int64_t& extent : domain) extent = pick(1, 7);
    Access access;
    for (int64_t& extent : shape) {
      extent = pick(1, 9);
      IndexExpr index = pick(-2, 3);
      for (const IndexExpr& axis : axes_of(to_shape(domain))) {
        const int64_t factor = pick(-4, 3);
        index = index + (factor < -1 ? 0 : factor) * axis;
        if (const int64_t divisor = pick(-8, 4); divisor > 1)
          index = pick(0, 1) == 0 ? mod(index, divisor) : floor_div(index, divisor);
      }
      access.index.push_back(index);
      access.keep_within(index, extent);
      if (pick(0, 5) == 0) access.keep_if(-mod(axes_of(to_shape(domain))[0] + 1, 2));
    }
    const std::optional<Inverse> inverse = invert(access, to_shape(domain), to_shape(shape));
    if (!inverse) continue;
    ++inverted;
    std::multiset<std::pair<Ints, Ints>> turned;
    for (const auto& [element, point] : pairs_of(inverse->point, shape, to_ints(inverse->extents)))
      turned.emplace(point, element);
    ASSERT_EQ(turned, pairs_of(access, domain, {})) << cat("seed ", seed, ": ", access, " gave ", inverse->point);
  }
  EXPECT_GT(inverted, all.size() * 9 / 10);
}

TEST(Inverse, SumsOverOneTapInEachStride) {
  const Shape domain = {8, 3}, i = axes_of(domain);
  Access window{{2 * i[0] + i[1] - 1}};
  window.keep_within(window.index[0], 16);
  EXPECT_EQ(invert(window, domain, {16}).value().extents, Shape{2});
}

TEST(Inverse, LeavesNothingToSumOrGuardInARearrangement) {
  const Shape domain = {4, 49}, i = axes_of(domain);
  const Access windows{{7 * floor_div(i[0], 2) + floor_div(i[1], 7), 7 * mod(i[0], 2) + mod(i[1], 7)}};
  const Inverse inverse = invert(windows, domain, {14, 14}).value();
  EXPECT_EQ(inverse.extents, Shape{});
  EXPECT_EQ(inverse.point.guard, Shape{});
}

TEST(Inverse, SeesThroughNestedDivisions) {
  const Shape domain = {600, 4}, i = axes_of(domain);
  const Access anchors{{4 * mod(i[0], 2) + i[1], floor_div(i[0], 40), mod(floor_div(i[0], 2), 20)}};
  EXPECT_EQ(invert(anchors, domain, {8, 15, 20}).value().extents, Shape{});
}

TEST(Inverse, GivesUpOnAClamp) { EXPECT_FALSE(invert({{clamp(axes_of({8})[0] - 2, 0, 3)}}, {8}, {4})); }

}  // namespace
}  // namespace ingot::frontend
