#include <gtest/gtest.h>

#include "ir/evaluate.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "passes/graph/batch.h"
#include "passes/passes.h"
#include "tests/support/random_graph.h"

namespace ingot {
namespace {

// Keeps a random run along each axis of every output.
void slice_outputs(Graph& graph, uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](int64_t count) { return static_cast<int64_t>(random() % count); };
  Builder b(graph.body);
  for (Value& output : graph.body.results) {
    for (int axis = 0; axis < output->rank(); ++axis) {
      const int64_t size = output->shape[axis].range().lo;
      if (size == 0 || below(3) == 0) continue;
      const int64_t start = below(size), step = 1 + below(3);
      output = b.slice(output, axis, start, 1 + below((size - 1 - start) / step + 1), step);
    }
  }
}

TEST(Portions, PushedSlicesComputeTheSame) {
  size_t changed = 0;
  const std::vector<uint32_t> all = seeds(200);
  for (const uint32_t seed : all) {
    Graph graph = random_graph(seed);
    slice_outputs(graph, seed);
    const std::string before = print_graph(graph);
    const std::vector<Tensor> inputs = random_inputs(graph, seed), expected = evaluate(graph, inputs);
    push_slices(graph);
    verify(graph);
    ASSERT_EQ(differences(evaluate(graph, inputs), expected), "") << before << print_graph(graph);
    changed += print_graph(graph) != before ? 1 : 0;
  }
  EXPECT_GT(changed, all.size() / 4);
}

TEST(Portions, ALoopOverItemsComputesTheSame) {
  size_t changed = 0;
  const std::vector<uint32_t> all = seeds(200);
  for (const uint32_t seed : all) {
    Graph graph = random_graph(seed);
    const std::string before = print_graph(graph);
    const std::vector<Tensor> inputs = random_inputs(graph, seed), expected = evaluate(graph, inputs);
    Batch batch(graph);
    const auto& nodes = graph.body.nodes;
    if (std::none_of(nodes.begin(), nodes.begin() + std::ptrdiff_t(batch.end()),
                     [&](auto& node) { return batch.has(*node); }))
      continue;
    const bool halves = batch.items().is_constant() && batch.items().constant() % 2 == 0;
    batch.make_loop(halves ? 2 : batch.items(), batch.end());
    const std::string after = print_graph(graph);
    ASSERT_EQ(differences(evaluate(parse_graph(after, "after"), inputs), expected), "") << before << after;
    ++changed;
  }
  EXPECT_GT(changed, all.size() / 10);
}

TEST(Portions, ItemsAreFollowedThroughReshapesAndTransposes) {
  Graph graph = parse_graph(R"(ingot-ir 1
size $n in 1..6 "n"
input %x: f32[$n, 4, 3] "x"
%w: f32[2 * $n, 2, 3] = view %x[div(i0, 2), 2 * mod(i0, 2) + i1, i2]
%t: f32[3, 2 * $n, 2] = view %w[i1, i2, i0]
%e: f32[3, 2 * $n, 2] = exp %t
%y: f32[3, 2] = reduce add over [2 * $n] %e[i0, r0, i1]
output %y "y"
)",
                            "case");
  const std::vector<Tensor> inputs = random_inputs(graph, 1), expected = evaluate(graph, inputs);
  Batch batch(graph);
  ASSERT_EQ(batch.end(), 3);
  batch.make_loop(batch.items(), 3);
  EXPECT_EQ(differences(evaluate(graph, inputs), expected), "");
}

}  // namespace
}  // namespace ingot
