#include <gtest/gtest.h>

#include "ir/evaluate.h"
#include "ir/text.h"
#include "passes/pipeline.h"
#include "tests/support/random_graph.h"

namespace ingot {
namespace {

TEST(RandomGraphs, EveryDumpParsesBackAndComputesTheSame) {
  for (const uint32_t seed : seeds(150)) {
    SCOPED_TRACE(seed);
    Graph graph = random_graph(seed);
    const std::vector<Tensor> inputs = random_inputs(graph, seed), expected = evaluate(graph, inputs);
    std::string last;
    PipelineOptions options{target_named("avx512")};
    options.dump = [&](const std::string& name, const std::string& text) {
      if (!name.ends_with(".ir") || std::exchange(last, text) == text) return;
      EXPECT_EQ(differences(evaluate(parse_graph(text, name), inputs), expected), "") << name << "\n" << text;
    };
    const Program program = run_pipeline(std::move(graph), options);
    EXPECT_LE(program.arena_bytes, arena_lower_bound(program) * 21 / 20 + options.target.alignment());
  }
}

}  // namespace
}  // namespace ingot
