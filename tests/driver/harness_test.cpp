// The harness around hand-written stand-ins for emitted code, which misbehave in ways that real output must not.

#include "driver/harness.h"

#include <cmath>

#include "tests/driver/support.h"

namespace ingot {
namespace {

enum Which : uint8_t { Doubles, InPlace, Lazy, Clobbers, BadIndex, Crashes };

/// From `x` to `y`, both f32[2].
EmittedModel model_with(const std::string& name, const std::string& body, bool in_place = false) {
  Program program;
  const Type type{DType::F32, {2}};
  program.inputs = {program.add_buffer({.storage = Storage::Input, .type = type, .name = "x"})};
  program.outputs = {
      program.add_buffer({.storage = Storage::Output, .type = type, .name = "y", .over = in_place ? 0 : -1})};
  const std::string upper = llvm::StringRef(name).upper();
  const std::string signature =
      cat("extern \"C\" int ", name, "_run([[maybe_unused]] void* arena, float* x", in_place ? ")" : ", float* y)");
  const std::string header =
      cat("enum { ", upper, "_ARENA_BYTES = 4, ", upper, "_ARENA_ALIGNMENT = 8 };\n", signature, ";\n");
  return {name, program, {{name + ".h", header}, {name + ".cpp", cat(signature, " { ", body, " return 0; }\n")}}};
}

const Harness& harness() {
  static const Harness built(
      {model_with("doubles", "y[0] = 2 * x[0]; y[1] = 2 * x[1];"), model_with("in_place", "x[0] += x[1];", true),
       model_with("lazy", "y[0] = *static_cast<float*>(arena);"), model_with("clobbers", "x[1] = 0;"),
       model_with("bad_index", "return 1;"), model_with("crashes", "__builtin_abort();")},
      {});
  return built;
}

std::vector<NamedTensor> run(Which model) { return harness().run(model, {floats({1, 2})}); }

TEST(Harness, RunsEachOfItsModels) {
  EXPECT_EQ(run(Doubles).at(0).name, "y");
  EXPECT_EQ(run(Doubles).at(0).tensor, floats({2, 4}));
  EXPECT_EQ(run(InPlace).at(0).tensor, floats({3, 2}));
}

TEST(Harness, PoisonsTheArenaAndOutputs) {
  const Tensor y = run(Lazy).at(0).tensor;
  EXPECT_TRUE(std::isnan(y.as_double(0)));
  EXPECT_TRUE(std::isnan(y.as_double(1)));
}

TEST(Harness, ReportsMisbehaviour) {
  EXPECT_THAT([] { run(Clobbers); }, refuses("changed input 'x'"));
  EXPECT_THAT([] { run(BadIndex); }, refuses("an index is out of range"));
  EXPECT_THAT([] { run(Crashes); }, refuses("Aborted"));
  EXPECT_THAT([] { harness().time(BadIndex, {{floats({1, 2})}}, 0); }, refuses("an index is out of range"));
}

TEST(Harness, RefusesInputsOfAnotherType) {
  EXPECT_THAT([] { harness().run(Doubles, {floats({1})}); }, refuses("input 'x' is f32[2], not f32[1]"));
  EXPECT_THAT([] { harness().run(Doubles, {}); }, refuses("takes 1 inputs"));
}

TEST(Harness, GivesSortedSamplesOfCallsTooShortForTheClock) {
  const std::vector<double> samples = harness().time(Doubles, {{floats({1, 2})}}, 0.01);
  ASSERT_GE(samples.size(), 10U);
  EXPECT_TRUE(std::ranges::is_sorted(samples));
  EXPECT_GT(samples.front(), 0);
  EXPECT_LT(samples.front(), 1e-6);
}

TEST(Harness, ShowsWhyCodeDoesNotBuild) {
  EXPECT_THAT([] { const Harness broken({model_with("broken", "undeclared_name();")}, {}); },
              refuses("undeclared_name"));
}

/// Code that runs twice this many instructions.
std::string spin(int64_t trips) {
  return cat("unsigned long left = ", trips, ";", R"(
#if defined(__riscv)
    __asm__ volatile("1: addi %0, %0, -1; bnez %0, 1b" : "+r"(left));
#else
    __asm__ volatile(".syntax unified; 1: subs %0, #1; bne 1b" : "+l"(left) : : "cc");
#endif
  )");
}

Harness on_board(const char* name, std::vector<EmittedModel> models, unsigned time_limit = kBoardTimeLimit) {
  const Target& target = target_named(name);
  return {std::move(models), target.flags, board_for(target), time_limit};
}

const Steps kOneCall = {{floats({1, 2})}};

class Boards : public testing::TestWithParam<const char*> {};

TEST_P(Boards, RunMeasureAndReportMisbehaviour) {
  const Harness board = on_board(
      GetParam(),
      {model_with("doubles", "y[0] = 2 * x[0]; y[1] = 2 * x[1];"), model_with("spins", spin(1'234'500)),
       model_with("deep", "volatile char frame[3000]; frame[0] = 0;"),
       model_with("big", "static const volatile char table[5000] = {1}; *static_cast<char*>(arena) = table[4];"),
       model_with("overruns", "y[2] = 0;"), model_with("traps", "__builtin_trap();"),
       model_with("wild", "*reinterpret_cast<volatile int*>(0xF0000000) = 0;"), model_with("bad_index", "return 1;")});
  EXPECT_EQ(board.run(0, kOneCall[0])[0].tensor, floats({2, 4}));
  // SysTick counts once in 40 instructions, and the call itself takes a few.
  EXPECT_NEAR(board.count(1, kOneCall).instructions, 2'469'000, 80);
  EXPECT_NEAR(board.count(2, kOneCall).stack_bytes, 3020, 20);
  EXPECT_NEAR(board.count(3, kOneCall).flash_bytes, 5020, 20);
  EXPECT_THAT([&] { board.run(4, kOneCall[0]); }, refuses("past the end of a buffer"));
  EXPECT_THAT([&] { board.run(5, kOneCall[0]); },
              refuses("an instruction that the processor cannot run, in traps_run"));
  EXPECT_THAT([&] { board.run(6, kOneCall[0]); }, refuses("a bad address, in wild_run"));
  EXPECT_THAT([&] { board.count(7, kOneCall); }, refuses("an index is out of range"));
}

INSTANTIATE_TEST_SUITE_P(All, Boards, testing::Values("cortex-m0", "cortex-m4", "cortex-m55", "rv32"));

TEST(Board, CountExactlyAfterSysTickWraps) {
  const Harness board = on_board("cortex-m55", {model_with("spins", spin(270'000'000))});
  EXPECT_NEAR(board.count(0, kOneCall).instructions, 540'000'000, 80);
}

TEST(Board, StopAHangAndFaultAsAnM0Does) {
  const Harness board = on_board(
      "cortex-m0",
      {model_with("hangs", "for (;;) __asm__ volatile(\"\");"),
       model_with("unaligned", R"(__asm__ volatile("ldr %0, [%1]" : "=l"(y) : "l"(reinterpret_cast<char*>(x) + 1));)")},
      3);
  EXPECT_THAT([&] { board.run(0, kOneCall[0]); }, refuses("did not finish on the emulated cortex-m0 in 3 seconds"));
  EXPECT_THAT([&] { board.run(1, kOneCall[0]); }, refuses("an unaligned access, in unaligned_run"));
}

}  // namespace
}  // namespace ingot
