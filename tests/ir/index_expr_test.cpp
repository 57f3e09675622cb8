#include "ir/index_expr.h"

#include <gtest/gtest.h>

#include <random>

#include "ir/access.h"
#include "ir/walk.h"

namespace ingot {
namespace {

const IndexExpr i = counter("i0", 6), j = counter("i1", 4), k = IndexExpr::variable("i2", {-3, 3});

/// An expression beside a plain function that computes the same.
struct Formula {
  IndexExpr expr;
  std::function<int64_t(const Ints&)> value;
};

Formula random_formula(std::mt19937& random, int depth) {
  const int64_t n = 1 + static_cast<int64_t>(random() % 12);
  if (depth == 0) {
    const size_t which = random() % 4;
    if (which == 3) return {n - 6, [=](const Ints&) { return n - 6; }};
    return {std::array{i, j, k}[which], [=](const Ints& at) { return at[which] - (which == 2 ? 3 : 0); }};
  }
  const Formula a = random_formula(random, depth - 1), b = random_formula(random, static_cast<int>(random() % depth));
  const auto rest = [](int64_t x, int64_t d) { return (x % d + d) % d; };
  switch (random() % 9) {
    case 0: return {a.expr - b.expr, [=](const Ints& at) { return a.value(at) - b.value(at); }};
    case 1: return {a.expr * b.expr, [=](const Ints& at) { return a.value(at) * b.value(at); }};
    case 2: return {floor_div(a.expr, n), [=](const Ints& at) { return (a.value(at) - rest(a.value(at), n)) / n; }};
    case 3: return {mod(a.expr, n), [=](const Ints& at) { return rest(a.value(at), n); }};
    case 4: return {min(a.expr, b.expr), [=](const Ints& at) { return std::min(a.value(at), b.value(at)); }};
    case 5: return {max(a.expr, b.expr), [=](const Ints& at) { return std::max(a.value(at), b.value(at)); }};
    case 6: return {mod(a.expr, j + n), [=](const Ints& at) { return rest(a.value(at), at[1] + n); }};
    default: return {recombine(a.expr * n + b.expr), [=](const Ints& at) { return a.value(at) * n + b.value(at); }};
  }
}

TEST(IndexExpr, SimplifyingKeepsEveryValueInsideTheRange) {
  std::mt19937 random(7);
  for (int round = 0; round < 3000; ++round) {
    const Formula formula = random_formula(random, 1 + round % 4);
    const CompiledIndex compiled(formula.expr, slot_names('i', 3));
    const Interval range = formula.expr.range();
    for_each_point({6, 4, 7}, 0, [&](const Ints& at) {
      const int64_t expected = formula.value(at), got = compiled(Ints{at[0], at[1], at[2] - 3}.data());
      if (got != expected || got < range.lo || got > range.hi) {
        fail(formula.expr, " gives ", got, " at ", join(at), ", not ", expected);
      }
    });
  }
}

TEST(IndexExpr, DivisionUndoesARowMajorPosition) {
  EXPECT_EQ(floor_div(4 * i + j, 4), i);
  EXPECT_EQ(mod(4 * i + j, 4), j);
  EXPECT_EQ(floor_div(4 * i + j, 8), floor_div(i, 2));
}

TEST(IndexExpr, FlatteningUndoesUnflattening) {
  const Shape shape = {2, 14, 10, 12};
  const IndexExpr position = mod(counter("i0", 3360) + 5, 3360);
  EXPECT_EQ(flatten(unflatten(position, shape), shape), position);
}

TEST(IndexExpr, RunTimeSizesCancel) {
  const IndexExpr n = IndexExpr::variable("$n", {1, 64}), row = counter("i0", 8), column = counter("i1", n);
  EXPECT_EQ(floor_div(row * n + column, n), row);
  EXPECT_EQ(mod(row * n + column, n), column);
  EXPECT_EQ(floor_div(384 * n, 12 * n), 32);
  EXPECT_EQ(min(column, n - 1), column);
}

TEST(IndexExpr, SentinelsSaturate) {
  EXPECT_EQ(min(IndexExpr(INT64_MAX) + 5, 7), 7);
  EXPECT_EQ(max(IndexExpr(INT64_MIN) - 5, -7), -7);
}

TEST(IndexExpr, DivisionByZeroIsRefused) { EXPECT_THROW(floor_div(i, 0), Error); }

}  // namespace
}  // namespace ingot
