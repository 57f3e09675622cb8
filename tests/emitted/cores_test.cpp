// What each Arm core does with instructions of its own: arithmetic at its limits, and the cost of a layer.
#include <gtest/gtest.h>

#include <cmath>

#include "driver/harness.h"
#include "ir/builder.h"
#include "ir/evaluate.h"
#include "passes/pipeline.h"
#include "tests/support/listed.h"

namespace ingot {
namespace {

using enum ScalarOp;

struct CoreLimit {
  const char* target;
  double instructions;  ///< For each product of the layers below, with all else that they do.
};

Harness on_core(Graph graph, const char* name) {
  const Target& target = target_named(name);
  const Program program = run_pipeline(std::move(graph), {.target = target});
  return {{{"model", program, emit_cpp(program, {"model", target})}}, target.flags, board_for(target)};
}

const std::vector<Tensor> kEdges = {
    listed<int32_t>(DType::I32, {INT32_MIN, INT32_MIN + 1, -(1 << 30), -98304, -6, -3, -1, 0, 1, 2, 6, 31, 65535,
                                 (1 << 30) - 1, 1 << 30, INT32_MAX}),
    listed<float>(DType::F32, {-INFINITY, -3e9F, -32768.5F, -128.5F, -2.5F, -0.5F, -0.0F, 0.5F, 1.5F, 127.5F, 255.5F,
                               8388607.5F, 2147483648.0F, INFINITY, NAN, 40000.0F})};

// Each pair of edges as two operands, and each edge with constants, for which there are other instructions.
Graph arithmetic() {
  Graph graph;
  Builder b(graph.body);
  const Value n = graph.body.add_argument(kEdges[0].type()), x = graph.body.add_argument(kEdges[1].type());
  const auto pairs = [&](ScalarOp op, Value v) { return b.map(op, {b.reshape(v, {16, 1}), v}); };
  const auto clamped = [&](double low, double high) {
    return b.map(Min, {b.map(Max, {n, b.like(n, low)}), b.like(n, high)});
  };
  Values& results = graph.body.results;
  results = {clamped(-128, 127), clamped(0, 255), clamped(-32768, 32767), b.cast(b.map(Round, {x}), DType::I32)};
  for (const ScalarOp op : {MulHigh, RoundShift, ShiftLeft, ShiftRight, Less, Max}) results.push_back(pairs(op, n));
  for (const ScalarOp op : {Less, LessEqual, Equal}) results.push_back(pairs(op, x));
  for (const ScalarOp op : {Min, Max}) results.push_back(b.cast(pairs(op, x), DType::I32));
  for (const double by : {-2147483648.0, 12345.0, 1073741824.0, 2147483647.0})
    results.push_back(b.map(MulHigh, {n, b.like(n, by)}));
  for (const double by : {1, 2, 31, 32}) results.push_back(b.map(RoundShift, {n, b.like(n, by)}));
  for (const DType to : {DType::I8, DType::U8, DType::I16, DType::U16, DType::I32}) {
    results.push_back(b.cast(x, to));
    results.push_back(b.cast(b.add(b.map(Round, {x}), b.like(x, 3)), to));
  }
  graph.input_names = {"n", "x"};
  for (size_t k = 0; k < results.size(); ++k) graph.output_names.push_back(cat("y", k));
  return graph;
}

Value layer(Builder& b, Value x, const Shape& shape, const Shape& taps, const Access& patch) {
  Tensor weights(DType::I8, {shape.back().constant(), max_elements(taps)});
  std::ranges::generate(weights.mutable_elements<int8_t>(), [k = 0]() mutable { return 7 * k++ % 100 - 50; });
  Value y = b.contract(b.cast(x, DType::I32), b.cast(b.constant(weights), DType::I32), shape, taps, patch,
                       {{axes_of(shape).back(), flatten(reduction_axes_of(taps), taps)}});
  for (const auto& [op, number] : {std::pair{MulHigh, 1518500250}, {RoundShift, 9}, {Max, 0}, {Min, 127}})
    y = b.map(op, {y, b.like(y, number)});
  return b.cast(y, DType::I8);
}

Graph separable_convolution() {
  Graph graph{.input_names = {"x"}, .output_names = {"y"}};
  Builder b(graph.body);
  const Shape i = axes_of({8, 8, 32}), r = reduction_axes_of({3, 3});
  const Value x = graph.body.add_argument({DType::I8, {10, 10, 32}});
  const Value mixed = layer(b, x, {8, 8, 32}, {3, 3}, {{i[0] + r[0], i[1] + r[1], i[2]}});
  graph.body.results = {layer(b, mixed, {8, 8, 64}, {32}, {{i[0], i[1], reduction_axes_of({32})[0]}})};
  return graph;
}

class Cores : public testing::TestWithParam<CoreLimit> {};

void expect_as_evaluated_at_the_limits(const char* target) {
  const std::vector<Tensor> expected = evaluate(arithmetic(), kEdges);
  const std::vector<NamedTensor> got = on_core(arithmetic(), target).run(0, kEdges);
  for (size_t k = 0; k < expected.size(); ++k) EXPECT_EQ(got[k].tensor.as_ints(), expected[k].as_ints()) << got[k].name;
}

TEST_P(Cores, ComputeAsTheEvaluatorAtTheLimits) { expect_as_evaluated_at_the_limits(GetParam().target); }

TEST(Neon, ComputesAsTheEvaluatorAtTheLimits) { expect_as_evaluated_at_the_limits("neon"); }

TEST_P(Cores, TakeFewInstructionsForADepthwiseAndAPointwiseLayer) {
  const BoardCost cost =
      on_core(separable_convolution(), GetParam().target).count(0, {{Tensor(DType::I8, {10, 10, 32})}});
  constexpr double kProducts = 8 * 8 * 32 * (9 + 64);
  EXPECT_LT(static_cast<double>(cost.instructions) / kProducts, GetParam().instructions);
}

INSTANTIATE_TEST_SUITE_P(CortexM, Cores,
                         testing::Values(CoreLimit{"cortex-m0", 8}, CoreLimit{"cortex-m4", 1.5},
                                         CoreLimit{"cortex-m55", 0.38}));

}  // namespace
}  // namespace ingot
