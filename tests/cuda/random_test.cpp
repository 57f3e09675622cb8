// Random graphs and streams on the stand-in, against the evaluator.
#include "tests/emitted/against_evaluator.h"

namespace ingot {
namespace {

TEST(RandomCuda, GraphsMatchTheEvaluator) {
  const auto options = [](uint32_t seed) { return varied_options(random_graph(seed), target_named("cuda"), seed); };
  expect_as_evaluated(seeds(16), random_graph, options, strict_flags(), nullptr);
}

// The pipeline's validators throw if a plan has a race.
TEST(RandomCuda, PlansHaveNoRaces) {
  for (const uint32_t seed : seeds(100)) {
    const PipelineOptions options = varied_options(random_graph(seed), target_named("cuda"), seed);
    EXPECT_NO_THROW(emit_model(random_graph(seed), "m", options)) << "seed " << seed;
    EXPECT_NO_THROW(emit_model(random_stream(seed).graph, "m", {target_named("cuda")})) << "seed " << seed;
  }
}

TEST(RandomCuda, StreamsMatchTheEvaluatorBeforeHopperAndWithWideIndices) {
  expect_random_streams_match(target_named("cuda"), 6, {"-D__CUDA_ARCH__=750", "-DINGOT_WIDE_INDICES"});
}

}  // namespace
}  // namespace ingot
