#include "ir/index_expr.h"

#include <gtest/gtest.h>

#include "ir/access.h"

namespace ingot {
namespace {

const IndexExpr i = counter("i0", 6), j = counter("i1", 4);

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
