// Emitted code against the evaluator.
#include "tests/emitted/against_evaluator.h"

namespace ingot {
namespace {

struct Setting {
  const char* name;
  const char* target;
  uint32_t graphs;
  Words flags;
  bool native = true;           ///< Whether it is built for the target's instructions.
  const char* board = nullptr;  ///< The processor that it is built for and run on instead.
};

Setting emulated(const char* name, const char* target, uint32_t graphs, const char* board) {
  return {name, target, graphs, target_named(board).flags, false, board};
}

class RandomGraphs : public testing::TestWithParam<Setting> {};

TEST_P(RandomGraphs, MatchTheEvaluator) {
  const Setting& setting = GetParam();
  const Target& target = target_named(setting.target);
  Words flags = strict_flags();
  flags.insert(flags.end(), setting.flags.begin(), setting.flags.end());
  if (setting.native && runs_here(target)) flags.insert(flags.end(), target.flags.begin(), target.flags.end());

  expect_as_evaluated(
      seeds(setting.graphs), random_graph,
      [&](uint32_t seed) { return varied_options(random_graph(seed), target, seed); }, flags,
      setting.board != nullptr ? board_for(target_named(setting.board)) : nullptr);
}

INSTANTIATE_TEST_SUITE_P(
    Targets, RandomGraphs,
    testing::Values(Setting{"avx512", "avx512", 60}, Setting{"avx2", "avx2", 30}, Setting{"portable", "portable", 30},
                    Setting{"foreign", "avx512", 12, {}, false}, emulated("cortex_m0", "cortex-m0", 12, "cortex-m0"),
                    emulated("cortex_m4", "cortex-m4", 12, "cortex-m4"),
                    emulated("cortex_m55", "cortex-m55", 12, "cortex-m55"), emulated("rv32", "rv32", 8, "rv32"),
                    emulated("neon", "neon", 20, "neon"), emulated("portable_on_rv32", "portable", 5, "rv32")),
    [](const auto& setting) { return setting.param.name; });

}  // namespace
}  // namespace ingot
