#include <gtest/gtest.h>

#include "ir/text.h"
#include "passes/pipeline.h"
#include "tests/support/random_graph.h"
#include "tests/support/random_stream.h"

namespace ingot {
namespace {

TEST(RandomStreams, BecomeRingsAndCachesThatComputeTheSame) {
  for (const uint32_t seed : seeds(100)) {
    SCOPED_TRACE(seed);
    RandomStream stream = random_stream(seed);
    const auto steps = random_steps(stream.graph, seed, 8), expected = evaluate_steps(stream.graph, steps);
    std::string last;
    PipelineOptions options{target_named("avx512")};
    options.dump = [&](const std::string& name, const std::string& text) {
      if (name.ends_with(".ir")) last = text;
    };
    const Program program = run_pipeline(std::move(stream.graph), options);
    const auto got = evaluate_steps(parse_graph(last, "last"), steps);
    for (size_t step = 0; step < steps.size(); ++step) ASSERT_EQ(differences(got[step], expected[step]), "") << last;

    EXPECT_EQ(std::ranges::count(program.states, State::Form::Ring, &State::form), stream.histories) << last;
    EXPECT_EQ(std::ranges::count(program.states, State::Form::Cache, &State::form), stream.caches) << last;
    EXPECT_EQ(last.find("concat"), std::string::npos) << last;
    for (const StateBuffers& state : program.states) {
      EXPECT_TRUE(state.copied_because.empty() || state.form == State::Form::Length) << state.copied_because << last;
    }
  }
}

}  // namespace
}  // namespace ingot
