#include <gtest/gtest.h>

#include "frontend/grad/backward.h"
#include "frontend/ops/activations.h"
#include "ir/evaluate.h"
#include "ir/text.h"
#include "tests/grad/differences.h"
#include "tests/support/random_graph.h"

namespace ingot {
namespace {

Graph parsed(const std::string& text) { return parse_graph("ingot-ir 1\n" + text, "test"); }

void expect_right_slopes(const std::string& text) {
  for (const uint32_t seed : {0, 1, 2, 3}) EXPECT_EQ(slope_errors(parsed(text), seed), "") << text;
}

TEST(Gradients, OfRandomGraphsMatchFiniteDifferences) {
  for (const uint32_t seed : seeds(150))
    EXPECT_EQ(slope_errors(random_graph(seed), seed), "") << "seed " << seed << "\n" << print_graph(random_graph(seed));
}

TEST(Gradients, OfEveryScalarOperationMatchFiniteDifferences) {
  using enum ScalarOp;
  for (auto op = Neg; op < Select; op = static_cast<ScalarOp>(static_cast<int>(op) + 1)) {
    if (!accepts(op, DType::F64) || info(op).gives_bool || op == Floor || op == Ceil || op == Round) continue;
    const bool needs_positive = op == Sqrt || op == Log || op == Acosh || op == Pow;
    expect_right_slopes(cat(R"(input %x: f64[3, 5] "x"  input %b: f64[5] "b"  %shift: f64[] = const [)",
                            needs_positive ? 3 : 0, "]  %a: f64[3, 5] = add %x, %shift  %y: f64[3, 5] = ",
                            info(op).name, info(op).operands == 2 ? " %a, %b" : " %a", R"(  output %y "y")"));
  }
}

TEST(Gradients, OfProductsMatchFiniteDifferences) {
  for (const char* product :
       {"%y: f64[6, 2] = reduce mul over [3] %a[i0, 2 * i1 + r0 - 1 if 2 * i1 + r0 >= 1]",
        "%y: f64[6, 4] = cumulate mul %a along 1", "%y: f64[6, 4] = scatter mul over [] %a[div(i0, 2), i1], %a"}) {
    // Some factors are 0.
    expect_right_slopes(cat(R"(
      input %x: f64[6, 4] "x"
      %mask: f64[6, 4] = iota mod(i0 * i1 + i0, 3)
      %a: f64[6, 4] = mul %x, %mask
      )",
                            product, R"( output %y "y")"));
  }
}

TEST(Gradients, OfAnAngleHoldOnAxesAndDiagonals) {
  Graph graph{.input_names = {"y", "x"}, .output_names = {"angle"}};
  Builder b(graph.body);
  const frontend::Array y(b, graph.body.add_argument({DType::F64})), x(b, graph.body.add_argument({DType::F64}));
  graph.body.results = {frontend::angle(y, x).value()};
  const Graph backward = frontend::differentiate(graph, graph.input_names).graph;
  const auto number = [](double value) { return Tensor::scalar(DType::F64, value); };
  for (const double rise : {-2, 0, 1, 2}) {
    for (const double run : {-2, 0, 2}) {
      const double square = rise == 0 && run == 0 ? 1 : rise * rise + run * run;
      const std::vector<Tensor> slopes = evaluate(backward, {number(rise), number(run), number(1)});
      EXPECT_NEAR(slopes[0].as_double(), run / square, 1e-12) << rise << ", " << run;
      EXPECT_NEAR(slopes[1].as_double(), -rise / square, 1e-12) << rise << ", " << run;
    }
  }
}

TEST(Gradients, OfAStridedWindowSkipTheTapsThatMiss) {
  const char* text = R"(
    input %x: f64[11] "x"
    input %w: f64[3] "w"
    %y: f64[5] = contract over [3] %x[2 * i0 + r0], %w[r0]
    output %y "y")";
  expect_right_slopes(text);
  int64_t products = 0;
  for_each_node(frontend::differentiate(parsed(text), {"x"}).graph.body, [&](const Node& node) {
    if (node.op == Op::Contract) products += max_elements(node.result()->shape) * max_elements(node.extents);
  });
  EXPECT_EQ(products, 6 * 2 + 5 * 1);  // Two taps lie on each even position, and one on each odd one.
}

TEST(Gradients, GoThroughLoopsWithWeightsAndInnerRegions) {
  expect_right_slopes(R"(
    size $n in 0..5 "n"
    input %x: f64[$n, 3] "x"
    input %w: f64[3, 3] "w"
    input %h0: f64[3] "h0"
    input %bias: f64[3] "bias"
    %last: f64[3], %rows: f64[$n, 3], %copies: f64[$n, 3] = loop $t to $n (%h0) { |%h: f64[3]|
      %row: f64[3] = view %x[$n - 1 - $t, i0]
      %mixed: f64[3] = contract over [3] %h[r0], %w[i0, r0]
      %direct: f64[3] = contract over [3] %x[$t, r0], %w[r0, i0]
      %sum: f64[3] = add %mixed, %direct
      %inner: f64[3] = loop $u to $t + 1 (%sum) { |%s: f64[3]|
        %scaled: f64[3] = mul %s, %row
        %moved: f64[3] = add %scaled, %bias
        yield (%moved)
      }
      %odd: bool[] = iota mod($t, 2)
      %next: f64[3] = if %odd {
        %a: f64[3] = tanh %inner
        yield (%a)
      } {
        %b: f64[3] = mul %inner, %bias
        yield (%b)
      }
      yield (%next, %mixed, %bias)
    }
    output %last "last"
    output %rows "rows"
    output %copies "copies")");
}

TEST(Gradients, GoThroughLoopsThatStopEarly) {
  for (const char* trips : {"9", "2147483647"}) {
    expect_right_slopes(cat(R"(
      input %x: f64[2] "x"
      input %w: f64[2, 2] "w"
      %yes: bool[] = const [1]
      %on: bool[], %y: f64[2] = loop $t to )",
                            trips, R"( while (%yes, %x) { |%go: bool[], %h: f64[2]|
        %mixed: f64[2] = contract over [2] %h[r0], %w[i0, r0]
        %next: f64[2] = cos %mixed
        %more: bool[] = iota max(3 - $t, 0)
        yield (%more, %next)
      }
      output %y "y")"));
  }
}

TEST(Gradients, FollowSizesThatDependOnData) {
  expect_right_slopes(R"(
    input %x: f64[6, 2] "x"
    input %k: i64[] "k"
    %six: i64[] = const [6]
    %count: i64[] = mod %k, %six
    symbol $k in 0..5 = %count
    %top: i64[$k] = iota 5 - i0
    %column: i64[$k, 1] = view %top[i0]
    %rows: f64[$k, 2] = gather over [6] %x[g0, i1], %column
    %head: f64[2, $k] = view %x[i1, i0]
    %rolled: f64[6, 2] = roll %x by [$k, 1]
    output %rows "rows"
    output %head "head"
    output %rolled "rolled")");
}

}  // namespace
}  // namespace ingot
