// Emitted code with overlaps and row bands, under a sanitizer, against the evaluator.
#include <gtest/gtest.h>

#include "driver/harness.h"
#include "ir/evaluate.h"
#include "passes/ram.h"
#include "tests/support/random_graph.h"
#include "tests/support/random_layers.h"

namespace ingot {
namespace {

struct Setting {
  const char* name;
  Graph (*make)(uint32_t seed);
  const char* target;
  uint32_t graphs;
};

// Half of the graphs get the smallest budget, and the others up to twice that. Some must do without bands.
PipelineOptions options_for(const Setting& setting, uint32_t seed) {
  PipelineOptions options{.target = target_named(setting.target), .ports_in_arena = seed % 3 == 1};
  if (seed % 5 == 4) options.disabled = {"row-bands"};
  const int64_t least = smallest_budget(setting.make(seed), options);
  options.max_ram = seed % 2 == 0 ? least : least + least * (seed % 7) / 6;
  return options;
}

class TightMemory : public testing::TestWithParam<Setting> {};

TEST_P(TightMemory, MatchesTheEvaluator) {
  const Setting& setting = GetParam();
  const std::vector<uint32_t> all = seeds(setting.graphs);
  std::vector<EmittedModel> models;
  for (const uint32_t seed : all) {
    SCOPED_TRACE(seed);
    const PipelineOptions options = options_for(setting, seed);
    EmittedModel& model =
        models.emplace_back(EmittedModel{cat("seed", seed), run_pipeline(setting.make(seed), options)});
    model.files = emit_cpp(model.program, {model.name, options.target});
  }
  const Harness harness(models, {"-O1", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-fsanitize=address,undefined",
                                 "-fno-sanitize-recover=all"});
  for (size_t k = 0; k < all.size(); ++k) {
    const Graph graph = setting.make(all[k]);
    const std::vector<Tensor> inputs = random_inputs(graph, all[k]);
    try {
      std::vector<Tensor> got;
      for (const NamedTensor& output : harness.run(k, inputs)) got.push_back(output.tensor);
      const std::string wrong = differences(got, evaluate(graph, inputs));
      require(wrong.empty(), wrong);
    } catch (const Error& error) {
      ADD_FAILURE() << "seed " << all[k] << ": " << error.what() << print_program(models[k].program);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Planner, TightMemory,
                         testing::Values(Setting{"layers_m4", random_layers, "cortex-m4", 20},
                                         Setting{"layers_portable", random_layers, "portable", 6},
                                         Setting{"graphs_m4", random_graph, "cortex-m4", 20}),
                         [](const auto& setting) { return setting.param.name; });

}  // namespace
}  // namespace ingot
