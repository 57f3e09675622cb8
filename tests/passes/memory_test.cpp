// Budgets, and what the validators make of overlaps and bands that are spoiled by hand.
#include <gmock/gmock.h>
#include <llvm/Support/Regex.h>

#include <ranges>

#include "ir/layer.h"
#include "ir/text.h"
#include "passes/passes.h"
#include "passes/ram.h"
#include "tests/support/random_graph.h"
#include "tests/support/random_layers.h"

namespace ingot {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

// The flips rule out bands of columns.
Graph windows() {
  return parse_graph(R"(ingot-ir 1
    input %x: f32[64, 32] "x"
    %a: f32[64, 32] = exp %x from "first"
    %b: f32[64, 32] = reduce add over [3] %a[i0 + r0 - 1, 31 - i1 if i0 + r0 >= 1, 64 >= i0 + r0] from "second"
    %y: f32[64, 32] = reduce max over [3] %b[i0 + r0 - 1, 31 - i1 if i0 + r0 >= 1, 64 >= i0 + r0]
    output %y "y")",
                     "windows.ir");
}

// The running sums keep the ends out of the loop, so its operand and its result are whole and in the arena.
Graph widening_block() {
  return parse_graph(R"(ingot-ir 1
    input %x: f32[64, 8] "x"
    %a: f32[64, 8] = cumulate add %x along 0
    %w: f32[64, 64] = reduce add over [3] %a[i0 + r0 - 1, mod(i1, 8) if i0 + r0 >= 1, 64 >= i0 + r0]
    %b: f32[64, 8] = reduce max over [3, 8] %w[i0 + r0 - 1, 8 * i1 + r1 if i0 + r0 >= 1, 64 >= i0 + r0]
    %y: f32[64, 8] = cumulate add %b along 0
    output %y "y")",
                     "block.ir");
}

PipelineOptions tightest(Graph graph, PipelineOptions options) {
  options.max_ram = smallest_budget(std::move(graph), options);
  return options;
}

Buffer& find_buffer(Program& program, int Buffer::* set) {
  const auto found = std::ranges::find_if(program.buffers, [&](const Buffer& buffer) { return buffer.*set >= 0; });
  require(found != program.buffers.end(), "the plan has no such buffer");
  return *found;
}

// As the banding pass leaves it.
Program banded() {
  const PipelineOptions options = tightest(windows(), {target_named("portable")});
  Program program = lower(windows(), options);
  row_bands(program, options);
  return program;
}

int64_t lower_bound_in(llvm::StringRef dump) {
  const llvm::Regex place(" bytes ([0-9]+) live ([0-9]+)\\.\\.([0-9]+)");
  std::map<int, int64_t> live = {{0, 0}};
  for (llvm::SmallVector<llvm::StringRef> found; place.match(dump, &found); dump = dump.split(found[0]).second) {
    for (int step = std::stoi(found[2].str()); step <= std::stoi(found[3].str()); ++step)
      live[step] += std::stoll(found[1].str());
  }
  return std::ranges::max(std::views::values(live));
}

TEST(Budget, NamesTheSmallestAndWhatIsAliveAtThePeak) {
  // The input and the output, and three rows of each of the others.
  EXPECT_THAT(
      [] { run_pipeline(windows(), {.target = target_named("portable"), .max_ram = 1000}); },
      ThrowsMessage<Error>(AllOf(HasSubstr(cat("smallest budget that can is ", 2 * 8192 + 6 * 128, " bytes")),
                                 HasSubstr("input \"x\": f32[64, 32], 8192 bytes"),
                                 HasSubstr("3 of the rows of the result of \"second\": f32[64, 32], 384 bytes"))));
}

TEST(Budget, CountsInputsAndOutputsInTheArenaOnce) {
  const PipelineOptions options = tightest(windows(), {.target = target_named("portable"), .ports_in_arena = true});
  EXPECT_LT(options.max_ram, 8192 + 8 * 128);
  EXPECT_EQ(run_pipeline(windows(), options).arena_bytes, options.max_ram);
}

// Leaves the last plan in `dump`, even if that is then refused.
void check_budgets(uint32_t seed, std::string& dump) {
  PipelineOptions options{.target = target_named(seed % 4 == 0 ? "avx2" : "cortex-m4"),
                          .ports_in_arena = seed % 3 == 0};
  if (seed % 5 == 4) options.disabled = {"row-bands"};
  options.dump = [&](const std::string&, const std::string& text) { dump = text; };
  const int64_t least = smallest_budget(random_layers(seed), options);
  options.max_ram = least - 1;
  EXPECT_THAT([&] { run_pipeline(random_layers(seed), options); },
              ThrowsMessage<Error>(HasSubstr(cat("smallest budget that can is ", least, " bytes"))));
  for (const int64_t budget : {least + least * (1 + seed % 5) / 5, least}) {
    options.max_ram = budget;
    const Program program = run_pipeline(random_layers(seed), options);
    EXPECT_LE(ram_of(program, options.target).total(), budget);
    EXPECT_EQ(lower_bound_in(dump), arena_lower_bound(program));
    EXPECT_LE(arena_lower_bound(program), program.arena_bytes);
  }
}

TEST(Budget, IsMetFromTheSmallestUpAndNotBelow) {
  size_t banded_plans = 0, overlapping_plans = 0;
  const std::vector<uint32_t> all = seeds(30);
  for (const uint32_t seed : all) {
    SCOPED_TRACE(seed);
    std::string dump;
    EXPECT_NO_THROW(check_budgets(seed, dump)) << dump;
    banded_plans += llvm::StringRef(dump).contains("loop $band") ? 1 : 0;
    overlapping_plans += llvm::StringRef(dump).contains("behind") ? 1 : 0;
  }
  EXPECT_GT(banded_plans, all.size() * 2 / 5);
  EXPECT_GT(overlapping_plans, all.size() / 10);
}

TEST(Budget, AChainOfOverlapsNeedsOneTensor) {
  const PipelineOptions options{.target = target_named("cortex-m4"), .disabled = {"row-bands"}, .ports_in_arena = true};
  const Program program = run_pipeline(same_layers({.rows = 64, .columns = 16, .channels = 8, .depth = 12}), options);
  // One tensor, a margin of less than two rows for each layer, and a scratch.
  EXPECT_LT(program.arena_bytes, 8192 + 12 * 256 + 2048);
}

int64_t smallest_without(const SameLayers& layers, Names disabled) {
  return smallest_budget(same_layers(layers), {.target = target_named("cortex-m4"), .disabled = std::move(disabled)});
}

TEST(Budget, IsNoSmallerWithoutOverlap) {
  const SameLayers deep{.rows = 64, .columns = 16, .channels = 8, .depth = 24};
  const int64_t least = smallest_without(deep, {});
  EXPECT_LE(least, smallest_without(deep, {"overlap"}));
  // Beside the input and the output, three rows for each layer.
  EXPECT_LT(least, 2 * 8192 + 24 * 3 * 128 + 1024);
}

TEST(Budget, GivesUpLargeTilesAndThenTheRoutines) {
  PipelineOptions options{.target = target_named("cortex-m4")};
  const auto planned = [&] { return run_pipeline(same_layers({.rows = 8, .columns = 8, .channels = 32}), options); };
  const auto one_byte_less = [&](const Program& program) {
    options.max_ram = ram_of(program, options.target).total() - 1;
    return planned();
  };
  const Program usual = planned(), small = one_byte_less(usual), bare = one_byte_less(small);
  ASSERT_TRUE(usual.steps[0].kernel.layer && small.steps[0].kernel.layer);
  EXPECT_GT(usual.steps[0].kernel.layer->tile_pixels, 1);
  EXPECT_EQ(small.steps[0].kernel.layer->tile_pixels, 1);
  EXPECT_EQ(bare.arena_bytes, 0);
}

TEST(Budget, RefusesOneBufferForPortsThatHaveNone) {
  const PipelineOptions options{.target = target_named("portable"), .in_place = {{"x", "y"}}, .ports_in_arena = true};
  EXPECT_THAT([&] { run_pipeline(windows(), options); }, ThrowsMessage<Error>(HasSubstr("--io-in-arena")));
}

TEST(Validator, FindsAResultThatCatchesUpWithItsOperand) {
  Program program = run_pipeline(windows(), {.target = target_named("cortex-m4"), .disabled = {"row-bands"}});
  Buffer& result = find_buffer(program, &Buffer::behind);
  result.offset = program.buffers[result.behind].offset - 124;
  EXPECT_THAT([&] { validate_plan(program); }, ThrowsMessage<Error>(HasSubstr("while that is read")));
}

TEST(Validator, FindsTheSameInALoopOverBands) {
  const PipelineOptions options{.target = target_named("portable"), .disabled = {"choose-layout"}};
  Program program = run_pipeline(widening_block(), tightest(widening_block(), options));
  Buffer& result = find_buffer(program, &Buffer::over);
  // The result lags a row behind the rows that are read, so it may even start a little above its operand.
  result.offset = program.arena_bytes + 4 * 32;
  program.buffers[result.over].offset = std::exchange(program.arena_bytes, result.offset + result.bytes());
  EXPECT_THAT([&] { validate_plan(program); }, ThrowsMessage<Error>(HasSubstr("overwritten before its last use")));
}

TEST(Validator, FindsRowsThatAreLostBetweenTrips) {
  Program program = run_pipeline(windows(), tightest(windows(), {target_named("portable")}));
  const Buffer& first = program.buffers[program.steps[1].kernel.store().buffer];
  Kernel& last = program.steps[3].kernel;
  last.terms.back().buffer = program.add_buffer({.type = {DType::F32, {32}}, .offset = first.offset});
  EXPECT_THAT([&] { validate_plan(program); }, ThrowsMessage<Error>(HasSubstr("overwritten before its last use")));
}

TEST(Validator, FindsTooFewRowsHeld) {
  Program program = banded();
  --find_buffer(program, &Buffer::held_axis).held_rows;
  EXPECT_THAT([&] { validate_bands(program); }, ThrowsMessage<Error>(HasSubstr("is read after it is lost")));
}

TEST(Validator, FindsRowsThatAreNotKeptForTheNextTrip) {
  Program program = banded();
  find_buffer(program, &Buffer::held_axis).carried = false;
  EXPECT_THAT([&] { validate_bands(program); }, ThrowsMessage<Error>(HasSubstr("is read after it is lost")));
}

TEST(Validator, FindsALayerThatRunsAhead) {
  Program program = banded();
  program.steps[2].kernel.band = program.steps[1].kernel.band;
  EXPECT_THAT([&] { validate_bands(program); }, ThrowsMessage<Error>(HasSubstr("is read before it is written")));
}

TEST(Validator, FindsALoopThatStopsEarly) {
  Program program = banded();
  program.steps[0].trips = program.steps[0].trips - 1;
  EXPECT_THAT([&] { validate_bands(program); }, ThrowsMessage<Error>(HasSubstr("left out")));
}

}  // namespace
}  // namespace ingot
