// Graphs on which random ones have shown a fault.
#include <gtest/gtest.h>

#include "driver/known_answer.h"
#include "ir/text.h"
#include "tests/random/tester.h"
#include "tests/stand_in/toolkit.h"

namespace ingot {
namespace {

void expect_right(const char* text, const char* target = "portable") {
  const PipelineOptions options{target_named(target)};
  use_cuda_stand_in();
  const auto graph = std::make_shared<Graph>(parse_graph(cat("ingot-ir 1\n", text), "test.ir"));
  choose_toolchain("", joined<std::string>({tester_flags(options.target), {"-O0"}}));
  const Finding finding = run_trials({{"found", graph, made_up_steps(*graph), options}})[0];
  choose_toolchain("", {});
  EXPECT_EQ(finding.kind, Finding::Kind::Right) << finding.details;
}

TEST(Found, ALimitOfARowsStatisticLeavesNoUnusedVariable) {
  expect_right(R"(
input %x: i32[3, 40] "x"
%low: i32[] = const [0]
%high: i32[] = const [255]
%top: i32[3, 1] = reduce max over [40] %x[i0, r0]
%above: i32[3, 1] = max %top, %low
%within: i32[3, 1] = min %above, %high
%y: i32[3, 40] = sub %x, %within
output %y "y")");
}

TEST(Found, AProductOfNoRowsIsNotRewritten) {
  expect_right(R"(
input %k: i64[0, 5, 1] "k"
%n: i64[3] = iota i0
%e: bool[0, 5, 3] = equal %k, %n
%h: f32[0, 5, 3] = cast %e
%w: f32[3, 2] = const [1, 2, 3, 4, 5, 6]
%y: f32[0, 5, 2] = contract over [3] %h[i0, i1, r0], %w[r0, i2]
%none: f32[0, 3] = const []
%c: f32[0, 2] = contract over [3] %none[i0, r0], %w[r0, i1]
%z: f32[0, 2] = neg %c
output %y "y"
output %z "z")");
}

TEST(Found, ARunningMaximumInALoopMayBeWrittenOver) {
  expect_right(R"(
input %x: f32[4, 60] "x"
%y: f32[4, 60], %z: f32[4, 60] = loop $t to 2 (%x, %x) { |%a: f32[4, 60], %b: f32[4, 60]|
  %top: f32[4, 60] = cumulate max %a along 0
  %less: f32[4, 60] = sub %top, %b
  yield (%b, %less)
}
output %z "z")",
               "cuda");
}

}  // namespace
}  // namespace ingot
