// AArch64's own instructions: their answers, and what the loops around them are made of.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "ir/arithmetic.h"
#include "ir/builder.h"
#include "tests/emitted/against_evaluator.h"
#include "tests/support/random_contractions.h"

namespace ingot {
namespace {

TEST(Neon, MultipliesByLaneAsTheEvaluatorDoes) {
  const Target& target = target_named("neon-dot");
  Words flags = strict_flags();
  llvm::append_range(flags, target.flags);
  const auto make = [](uint32_t seed) {
    return seed % 5 == 4 ? random_attention(seed) : seed % 2 == 0 ? random_product(seed) : random_convolution(seed);
  };
  expect_as_evaluated(seeds(15), make, [&](uint32_t) { return PipelineOptions{target}; }, flags, board_for(target));
}

Graph product(DType dtype) {
  constexpr int64_t kSide = 240;
  Graph graph{.input_names = {"x"}, .output_names = {"y"}};
  Builder b(graph.body);
  Tensor weights(DType::I8, {kSide, kSide});
  std::ranges::generate(weights.mutable_elements<int8_t>(), [k = 0]() mutable { return 7 * k++ % 100 - 50; });
  const DType sums = is_float(dtype) ? dtype : DType::I32;
  const Shape i = axes_of({kSide, kSide}), r = reduction_axes_of({kSide});
  const Value x = b.cast(graph.body.add_argument({dtype, {kSide, kSide}}), sums);
  const Value w = b.cast(b.constant(is_float(dtype) ? cast_elements(weights, dtype) : weights), sums);
  graph.body.results = {b.contract(x, w, {kSide, kSide}, {kSide}, {{i[0], r[0]}}, {{r[0], i[1]}})};
  return graph;
}

struct Loop {
  const char* name;
  const char* target;
  DType dtype;
  const char* instruction;  ///< That adds products to a sum.
  double share;             ///< The least of the loop's instructions that it is.
};

int count_of(llvm::StringRef block, const std::string& pattern) {
  const llvm::Regex regex(pattern);
  return static_cast<int>(llvm::count_if(llvm::split(block, '\n'), [&](auto line) { return regex.match(line); }));
}

class NeonLoops : public testing::TestWithParam<Loop> {};

TEST_P(NeonLoops, KeepTheirSumsInRegistersAndLoadLittle) {
  const Loop& loop = GetParam();
  const Target& target = target_named(loop.target);
  const TemporaryFolder folder;
  replace_files(folder.path(), emit_model(product(loop.dtype), "m", {target}).files);
  for (Words command : {Words{"aarch64-linux-gnu-g++"}, Words{"clang++-19", "--target=aarch64-linux-gnu"}}) {
    for (const Words& more : {strict_flags(), target.flags, Words{"-std=c++17", "-O2", "-S", "-o-", folder / "m.cpp"}})
      llvm::append_range(command, more);
    const std::string assembly = output_of(run_process(command), "it did not build: ");
    const std::string adds = cat("^[ \t]+", loop.instruction);
    llvm::StringRef hottest;
    for (const llvm::StringRef block : llvm::split(assembly, "\n.L")) {
      if (count_of(block, adds) > count_of(hottest, adds)) hottest = block;
    }
    const llvm::StringRef body = hottest.split("\n\tb").first;
    EXPECT_GE(count_of(body, adds), loop.share * count_of(body, "^[ \t]+[a-z]")) << command[0] << body.str();
    EXPECT_GE(count_of(body, adds), 32) << command[0];
    EXPECT_EQ(count_of(body, "\\[sp"), 0) << command[0] << body.str();
  }
}

INSTANTIATE_TEST_SUITE_P(Products, NeonLoops,
                         testing::Values(Loop{"floats", "neon", DType::F32, "fmla", 0.75},
                                         Loop{"dots", "neon-dot", DType::I8, "sdot", 0.75},
                                         Loop{"widening", "neon", DType::I8, "sadalp", 0.3}),
                         [](const auto& loop) { return loop.param.name; });

}  // namespace
}  // namespace ingot
