// The backward graphs of random graphs, optimized and built, against the evaluator.
#include "frontend/grad/backward.h"
#include "tests/emitted/against_evaluator.h"
#include "tests/grad/differences.h"

namespace ingot {
namespace {

Graph backward_of_random(uint32_t seed) {
  const Graph graph = random_graph(seed);
  return frontend::differentiate(graph, differentiable_inputs(graph)).graph;
}

TEST(EmittedGradients, MatchTheEvaluator) {
  const Target& target = target_named("native");
  Words flags = {"-O1", "-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Werror"};
  flags.insert(flags.end(), target.flags.begin(), target.flags.end());
  expect_as_evaluated(seeds(24), backward_of_random, [&](uint32_t) { return PipelineOptions{target}; }, flags, nullptr);
}

}  // namespace
}  // namespace ingot
