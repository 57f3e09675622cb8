// Index expressions against plain integers, at every point of a small domain.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "ir/text.h"
#include "ir/walk.h"

namespace ingot {
namespace {

// `i1` stays below the run-time size, which the simplifier makes use of.
const IndexExpr n = IndexExpr::variable("$n", {1, 4}), shift = IndexExpr::variable("$s", {-3, 2});
const Shape kVariables = {counter("i0", 6), counter("i1", n), n, shift};
const std::vector<std::string> kSlots = {"i0", "i1", "$n", "$s"};

const std::vector<Ints> kPoints = [] {
  std::vector<Ints> points;
  for_each_point({6, 4, 4, 6}, 0, [&](const Ints& at) {
    if (at[1] <= at[2]) points.push_back({at[0], at[1], at[2] + 1, at[3] - 3});
  });
  return points;
}();

/// An expression beside what it must give at each point.
struct Formula {
  IndexExpr expr;
  Ints values;
};

Formula constant(int64_t value) { return {value, Ints(kPoints.size(), value)}; }

Formula variable(size_t slot) {
  Formula made{kVariables[slot]};
  for (const Ints& point : kPoints) made.values.push_back(point[slot]);
  return made;
}

template <class Plain>
Formula combine(const IndexExpr& expr, const Formula& a, const Formula& b, Plain plain) {
  Formula made{expr, a.values};
  std::ranges::transform(a.values, b.values, made.values.begin(), plain);
  return made;
}

Formula operator+(const Formula& a, const Formula& b) { return combine(a.expr + b.expr, a, b, std::plus{}); }
Formula operator*(const Formula& a, const Formula& b) { return combine(a.expr * b.expr, a, b, std::multiplies{}); }
int64_t rest(int64_t x, int64_t d) { return (x % d + d) % d; }
int64_t down(int64_t x, int64_t d) { return (x - rest(x, d)) / d; }
int64_t up(int64_t x, int64_t d) { return -down(-x, d); }
Formula operator/(const Formula& a, const Formula& d) { return combine(floor_div(a.expr, d.expr), a, d, down); }
Formula operator%(const Formula& a, const Formula& d) { return combine(mod(a.expr, d.expr), a, d, rest); }

Formula random_divisor(std::mt19937& random) {
  Formula number = constant(1 + static_cast<int64_t>(random() % 12));
  switch (random() % 6) {
    case 0: return variable(2);
    case 1: return variable(2) * number;
    case 2: return variable(1 + random() % 2) + number;
    default: return number;
  }
}

Formula random_formula(std::mt19937& random, unsigned depth) {
  if (depth == 0) return random() % 5 == 0 ? constant(static_cast<int64_t>(random() % 13) - 6) : variable(random() % 4);
  const Formula a = random_formula(random, depth - 1), b = random_formula(random, random() % depth);
  const Formula d = random_divisor(random);
  const auto recombined = [](const Formula& sum) { return Formula{recombine(sum.expr), sum.values}; };
  switch (random() % 12) {
    case 0: return a + b * constant(-1);
    case 1: return a * b;
    case 2: return a / d;
    case 3: return a % d;
    case 4: return combine(ceil_div(a.expr, d.expr), a, d, up);
    case 5: return combine(min(a.expr, b.expr), a, b, std::ranges::min);
    case 6: return combine(max(a.expr, b.expr), a, b, std::ranges::max);
    case 7: return (a * d + b) / d;
    case 8: return (a * d + b) % d;
    case 9: return recombined(a / d * d + a % d + b);
    default: return recombined(a * d + b);
  }
}

Ints values_of(const IndexExpr& expr) {
  const CompiledIndex compiled(expr, kSlots);
  Ints values;
  for (const Ints& point : kPoints) values.push_back(compiled(point.data()));
  return values;
}

bool holds(Interval range, int64_t value) { return value >= range.lo && value <= range.hi; }

template <class Check>
void for_each_formula(unsigned count, Check check) {
  for (unsigned seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    std::mt19937 random(seed);
    const Formula formula = random_formula(random, 1 + seed % 4);
    SCOPED_TRACE(cat("seed ", seed, ": ", formula.expr));
    check(formula, random);
  }
}

TEST(IndexProperties, SimplifyingKeepsEveryValueInsideTheRange) {
  for_each_formula(3000, [](const Formula& formula, std::mt19937&) {
    EXPECT_EQ(values_of(formula.expr), formula.values);
    const auto [least, most] = std::ranges::minmax(formula.values);
    EXPECT_TRUE(holds(formula.expr.range(), least) && holds(formula.expr.range(), most));
  });
}

TEST(IndexProperties, ANarrowedRangeHoldsWhatIsLeft) {
  for_each_formula(1000, [](const Formula& formula, std::mt19937& random) {
    const size_t slot = random() % kSlots.size();
    const int64_t a = kPoints[random() % kPoints.size()][slot], b = kPoints[random() % kPoints.size()][slot];
    const Interval part{std::min(a, b), std::max(a, b)}, range = formula.expr.range({{kSlots[slot], part}});
    for (size_t k = 0; k < kPoints.size(); ++k)
      ASSERT_TRUE(!holds(part, kPoints[k][slot]) || holds(range, formula.values[k])) << join(kPoints[k]);
  });
}

TEST(IndexProperties, SubstitutingComposes) {
  for_each_formula(1000, [](const Formula& formula, std::mt19937& random) {
    const Formula first = random_formula(random, 1) % constant(6), second = random_formula(random, 1) % variable(2);
    const Ints got = values_of(formula.expr.substitute({{"i0", first.expr}, {"i1", second.expr}}));
    for (size_t k = 0; k < kPoints.size(); ++k) {
      const Ints moved = {first.values[k], second.values[k], kPoints[k][2], kPoints[k][3]};
      ASSERT_EQ(got[k], formula.values[std::ranges::lower_bound(kPoints, moved) - kPoints.begin()])
          << cat("i0 = ", first.expr, ", i1 = ", second.expr, " at ", join(kPoints[k]));
    }
  });
}

TEST(IndexProperties, WhatIsProvedIsTrue) {
  int proofs = 0;
  for_each_formula(1000, [&](const Formula& formula, std::mt19937& random) {
    const Formula other = random_formula(random, random() % 3);
    if (!at_most(formula.expr, other.expr)) return;
    ++proofs;
    EXPECT_TRUE(std::ranges::equal(formula.values, other.values, std::less_equal{})) << cat(other.expr);
  });
  EXPECT_GT(proofs, 100);
}

TEST(IndexProperties, TextKeepsEveryValue) {
  for_each_formula(1000, [](const Formula& formula, std::mt19937&) {
    const Graph graph =
        parse_graph(cat(R"(ingot-ir 1 size $n in 1..4 "n" input %x: f32[$n] "x" input %k: i64[] "k")",
                        " symbol $s in -3..2 = %k %y: i64[6, $n] = iota ", formula.expr, R"( output %y "y")"),
                    "index.ir");
    EXPECT_EQ(values_of(graph.body.nodes.back()->indices[0]), formula.values);
  });
}

}  // namespace
}  // namespace ingot
