// Random graphs and streams on the stand-in, against the evaluator.
#include "tests/emitted/against_evaluator.h"

namespace ingot {
namespace {

TEST(RandomCuda, GraphsMatchTheEvaluator) {
  const auto options = [](uint32_t seed) { return varied_options(random_graph(seed), target_named("cuda"), seed); };
  expect_as_evaluated(seeds(16), random_graph, options, strict_flags(), nullptr);
}

TEST(RandomCuda, StreamsMatchTheEvaluatorBeforeHopper) {
  expect_random_streams_match(target_named("cuda"), 6, {"-D__CUDA_ARCH__=750"});
}

}  // namespace
}  // namespace ingot
