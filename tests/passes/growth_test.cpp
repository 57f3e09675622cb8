// Graphs large enough for the passes to take the ways that keep them quick. `./dev bench --growth` times those.
#include <gmock/gmock.h>
#include <llvm/ADT/STLExtras.h>

#include <random>

#include "ir/builder.h"
#include "ir/owners.h"
#include "passes/memory/free_list.h"
#include "passes/pipeline.h"

namespace ingot {
namespace {

Program compiled(const std::function<Value(Builder&, Value)>& body) {
  Graph graph{.input_names = {"x"}, .output_names = {"y"}};
  Builder b(graph.body);
  const Value x = graph.body.add_argument({DType::F32, {8, 8}});
  graph.body.results = {body(b, x)};
  return run_pipeline(std::move(graph), {target_named("avx2")});
}

// No kernel takes in another.
Value running_sum(Builder& b, Value x) { return b.cumulate(ScalarOp::Add, x, 0); }

TEST(FreeList, KeepsApartWhatIsAliveTogether) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp): the test must repeat.
  const auto below = [&](int64_t end) { return static_cast<int64_t>(random()) % end; };
  std::vector<Block> blocks(400);
  for (Block& block : blocks) {
    const int64_t first = below(200);
    block = {below(300), int64_t{1} << below(7), {first, first + below(40)}};
  }
  const Ints offsets = place_in_turn(blocks);
  for (size_t a = 0; a < blocks.size(); ++a) {
    ASSERT_EQ(offsets[a] % blocks[a].alignment, 0);
    for (size_t b = 0; b < a; ++b) {
      if (blocks[a].life.hi < blocks[b].life.lo || blocks[b].life.hi < blocks[a].life.lo) continue;
      ASSERT_LE(std::min(offsets[a] + blocks[a].bytes, offsets[b] + blocks[b].bytes), std::max(offsets[a], offsets[b]));
    }
  }
}

TEST(FreeList, JoinsGaps) {
  EXPECT_EQ(place_in_turn({{8, 1, {0, 3}}, {8, 1, {1, 3}}, {8, 1, {2, 9}}, {16, 1, {4, 9}}}), (Ints{0, 8, 16, 0}));
}

TEST(Growth, ManyLongSkipsTakeNoMoreThanTheirBytes) {
  const Program program = compiled([](Builder& b, Value x) {
    Values skips;
    while (skips.size() < 800) x = skips.emplace_back(running_sum(b, x));
    for (const Value skip : llvm::reverse(skips)) x = running_sum(b, b.add(x, skip));
    return x;
  });
  EXPECT_GE(program.arena_bytes, 800 * 256);
  EXPECT_EQ(program.arena_bytes, arena_lower_bound(program));
}

TEST(Growth, AChainOfViewsIsCreditedToItsEnds) {
  const Program program = compiled([](Builder& b, Value x) {
    for (int k = 0; k < 1000; ++k) {
      b.sources = {cat("roll", k)};
      x = b.roll(x, {0, k == 0 ? 1 : 2});
    }
    return x;
  });
  ASSERT_EQ(program.kernels().size(), 1);
  const std::vector<std::string>& sources = program.kernels()[0]->sources;
  EXPECT_EQ(sources.size(), 256);
  EXPECT_THAT(sources, testing::IsSupersetOf({"roll0", "roll999"}));
}

TEST(Owners, AreThoseAtTheEndsOfTheChains) {
  Program program;
  for (const int over : {4, -1, 0, 1, -1, 2, 3, -1}) program.add_buffer({.over = over});
  const std::vector<int> owners = {4, 1, 4, 1, 4, 4, 1, 7};
  EXPECT_EQ(owners_of(program), owners);
  for (int a = 0; a < 8; ++a) {
    for (int b = 0; b < 8; ++b) EXPECT_EQ(have_one_owner(program, a, b), owners[a] == owners[b]) << a << ", " << b;
  }
}

}  // namespace
}  // namespace ingot
