// Emitted code with overlaps and row bands, under a sanitizer or on an emulated board, against the evaluator.
#include "tests/emitted/against_evaluator.h"
#include "tests/support/random_layers.h"

namespace ingot {
namespace {

struct Setting {
  const char* name;
  Graph (*make)(uint32_t seed);
  const char* target;
  uint32_t graphs;
  bool emulated = false;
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
  const Target& target = target_named(setting.target);
  Words flags = setting.emulated || runs_here(target) ? target.flags : Words{};
  if (!setting.emulated)
    flags.insert(flags.end(), {"-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"});
  flags.insert(flags.end(), {"-Wall", "-Wextra", "-Wconversion", "-Werror"});
  expect_as_evaluated(
      seeds(setting.graphs), setting.make, [&](uint32_t seed) { return options_for(setting, seed); }, flags,
      setting.emulated ? board_for(target) : nullptr);
}

INSTANTIATE_TEST_SUITE_P(Planner, TightMemory,
                         testing::Values(Setting{"layers_m4", random_layers, "cortex-m4", 16},

                                         Setting{"layers_native", random_layers, "native", 5},
                                         Setting{"graphs_m4", random_graph, "cortex-m4", 20},
                                         Setting{"layers_on_m0", random_layers, "cortex-m0", 5, true},
                                         Setting{"layers_on_m4", random_layers, "cortex-m4", 10, true},
                                         Setting{"layers_on_m55", random_layers, "cortex-m55", 10, true}),
                         [](const auto& setting) { return setting.param.name; });

Graph deep_stack(uint32_t kind) {
  if (kind == 0) return same_layers({12, 18, 8, 3, 11, true});
  return same_layers({.rows = 4, .columns = 4, .channels = 4, .chains = 24});
}

TEST(StackAllowance, CoversManyTapsAndManyPorts) {
  const Target& target = target_named("cortex-m0");
  expect_as_evaluated(
      {0, 1}, deep_stack, [&](uint32_t) { return PipelineOptions{target}; }, target.flags, board_for(target));
}

}  // namespace
}  // namespace ingot
