// Graphs on which random ones have shown a fault.
#include <gtest/gtest.h>

#include "driver/known_answer.h"
#include "ir/text.h"
#include "tests/random/tester.h"

namespace ingot {
namespace {

void expect_right(const char* text, const PipelineOptions& options = {target_named("portable")}) {
  const auto graph = std::make_shared<Graph>(parse_graph(cat("ingot-ir 1\n", text), "test.ir"));
  choose_toolchain("", joined<std::string>({tester_flags(options.target), {"-O0"}}));
  const Finding finding = run_trials({{"found", graph, made_up_steps(*graph), options}})[0];
  choose_toolchain("", {});
  EXPECT_EQ(finding.kind, Finding::Kind::Right) << finding.details;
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

}  // namespace
}  // namespace ingot
