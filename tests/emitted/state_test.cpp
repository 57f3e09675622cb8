// What docs/streaming.md promises of stateful output.
#include "ir/text.h"
#include "tests/driver/support.h"
#include "tests/emitted/against_evaluator.h"

namespace ingot {
namespace {

const Words kStrict = strict_flags();

TEST(RandomStreams, MatchTheEvaluator) { expect_random_streams_match(target_named("avx512"), 32, {}); }

TEST(RandomStreams, StayInBounds) {
  expect_random_streams_match(target_named("avx2"), 10,
                              {"-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"});
}

/// Builds `body` as the main function of a C program that calls the model `m`, and runs it.
void expect_in_c(const std::string& model, const std::string& body) {
  const TemporaryFolder folder;
  replace_files(folder.path(),
                emit_model(parse_graph("ingot-ir 1\n" + model, "m"), "m", {target_named("portable")}).files);
  write_file(folder / "main.c", cat("#include <assert.h>\n#include <fenv.h>\n#include <string.h>\n#include \"m.h\"\n",
                                    "_Static_assert(sizeof(m_state) == M_STATE_BYTES, \"\");\n",
                                    "_Alignas(M_ARENA_ALIGNMENT) static unsigned char arena[M_ARENA_BYTES + 1];\n",
                                    "int main(void) {\n", body, "\n}\n"));
  Words build = {"gcc", "-O2", folder / "main.c", folder / "m.cpp", folder / "m_weights.cpp",
                 "-lm", "-o",  folder / "main"};
  build.insert(build.end(), kStrict.begin(), kStrict.end());
  for (const Words& command : {build, Words{folder / "main"}}) {
    const Outcome outcome = run_process(command);
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
  }
}

// The sum of the last four inputs, which starts as if they had been 1, 2 and 3.
constexpr const char* kMovingSum = R"(
  input %x: f32[1] "x"
  input %old: f32[3] "old"
  %all: f32[4] = concat %old, %x along 0
  %y: f32[] = reduce add over [4] %all[r0]
  %next: f32[3] = slice %all[i0 + 1]
  output %y "y"
  output %next "next"
  state "old" = "next" start [3] [1, 2, 3])";

TEST(State, InstancesKeepApartAndCanBeForkedAndReset) {
  expect_in_c(kMovingSum, R"(
    const float x[] = {10, 20, 30, 40, 50, 60}, sums[] = {16, 35, 63, 100, 140, 180}, zero = 0, fading[] = {6, 5, 3, 0, 0, 0};
    m_state a, b, fork;
    float y;
    memset(&a, 0xFF, sizeof a);
    assert(m_run(arena, &a, x, &y) == M_SIZE_OUT_OF_RANGE);
    for (int round = 0; round < 2; ++round) {
      m_reset(&a);
      m_reset(&b);
      for (int k = 0; k < 6; ++k) {
        if (k == 2) fork = a;
        assert(m_run(arena, &a, x + k, &y) == M_OK && y == sums[k]);
        assert(m_run(arena, &b, &zero, &y) == M_OK && y == fading[k]);
      }
    }
    for (int k = 2; k < 6; ++k) assert(m_run(arena, &fork, x + k, &y) == M_OK && y == sums[k]);)");
}

TEST(State, ARollOfARingsRowsIsNotTakenForItsWrap) {
  expect_in_c(R"(
    input %x: f32[4] "x"
    input %k: i64[] "k"
    input %old: f32[8] "old"
    symbol $k in 0..3 = %k
    %last: f32[4] = slice %old[i0 + 4]
    %next: f32[8] = concat %last, %x along 0
    %y: f32[4] = roll %last by [$k]
    output %y "y"
    output %next "next"
    state "old" = "next")",
              R"(
    const int64_t k = 1;
    m_state state;
    float y[4];
    m_reset(&state);
    for (float n = 0; n < 40; n += 4) {
      const float x[] = {n, n + 1, n + 2, n + 3};
      assert(m_run(arena, &state, x, &k, y) == M_OK);
      assert(n == 0 || (y[0] == n - 1 && y[1] == n - 4 && y[2] == n - 3 && y[3] == n - 2));
    })");
}

TEST(State, OverlapAddWorksWithinIt) {
  expect_in_c(R"(
    input %x: f32[50] "x"
    input %old: f32[50] "old"
    %rest: f32[50] = view %old[i0 + 1 if 48 >= i0] else 0
    %next: f32[50] = add %rest, %x
    %y: f32[] = view %next[0]
    output %y "y"
    output %next "next"
    state "old" = "next")",
              R"(
    _Static_assert(M_ARENA_BYTES == 0, "");
    m_state state;
    float x[50], y, sum = 0;
    for (int k = 0; k < 50; ++k) x[k] = (float)k;
    m_reset(&state);
    for (int k = 0; k < 60; ++k) assert(m_run(arena, &state, x, &y) == M_OK && y == (sum += k < 50 ? x[k] : 0));)");
}

TEST(State, AFullCacheIsKept) {
  expect_in_c(R"(
    size $past in 0..4 "past"
    size $n in 1..3 "n"
    input %x: f32[$n] "x"
    input %past: f32[$past] "past"
    %present: f32[$past + $n] = concat %past, %x along 0
    %y: f32[] = reduce add over [$past + $n] %present[r0]
    output %y "y"
    output %present "present"
    state "past" = "present")",
              R"(
    const float x[] = {1, 2, 4};
    m_state state, saved;
    float y;
    m_reset(&state);
    assert(m_run(arena, &state, 3, x, &y) == M_OK && y == 7);
    saved = state;
    assert(m_run(arena, &state, 2, x, &y) == M_CACHE_FULL && memcmp(&state, &saved, sizeof state) == 0);
    assert(m_run(arena, &state, 1, x + 1, &y) == M_OK && y == 9);
    assert(m_run(arena, &state, 1, x, &y) == M_CACHE_FULL);
    state.kept_length[0] = 1;
    assert(m_run(arena, &state, 1, x + 2, &y) == M_OK && y == 5);)");
}

TEST(State, ACacheThatChangesItsOldRowsIsStillRight) {
  expect_in_c(R"(
    size $past in 0..4 "past"
    input %x: f32[1] "x"
    input %past: f32[$past] "past"
    %twice: f32[$past] = add %past, %past
    %present: f32[$past + 1] = concat %x, %twice along 0
    %y: f32[] = reduce add over [$past + 1] %present[r0]
    output %y "y"
    output %present "present"
    state "past" = "present")",
              R"(
    const float x = 1, sums[] = {1, 3, 7, 15};
    m_state state;
    float y;
    m_reset(&state);
    for (int k = 0; k < 4; ++k) assert(m_run(arena, &state, &x, &y) == M_OK && y == sums[k]);
    assert(m_run(arena, &state, &x, &y) == M_CACHE_FULL);)");
}

TEST(State, AnErrorLeavesItAsItWas) {
  expect_in_c(R"(
    input %k: i64[] "k"
    input %old: f32[2] "old"
    %step: f32[2] = const [1, 2]
    %next: f32[2] = add %old, %step
    %y: f32[] = gather over [2] %next[g0], %k
    output %y "y"
    output %next "next"
    state "old" = "next")",
              R"(
    const int64_t good = 1, bad = 2;
    m_state state;
    float y;
    m_reset(&state);
    assert(m_run(arena, &state, &good, &y) == M_OK && y == 2);
    assert(m_run(arena, &state, &bad, &y) == M_INDEX_OUT_OF_RANGE);
    assert(m_run(arena, &state, &good, &y) == M_OK && y == 4);)");
}

TEST(State, StatesMayTradePlaces) {
  expect_in_c(R"(
    input %a: i32[] "a"
    input %b: i32[] "b"
    %sum: i32[] = add %a, %b
    output %a "y"
    output %b "a_next"
    output %sum "b_next"
    state "a" = "a_next"
    state "b" = "b_next" start [] [1])",
              R"(
    const int32_t fibonacci[] = {0, 1, 1, 2, 3, 5, 8};
    m_state state;
    int32_t y;
    m_reset(&state);
    for (int k = 0; k < 7; ++k) assert(m_run(arena, &state, &y) == M_OK && y == fibonacci[k]);)");
}

TEST(State, DecaysToZeroWithoutSubnormalsAndKeepsTheCallersMode) {
  expect_in_c(R"(
    input %x: f32[] "x"
    input %old: f32[] "old"
    %decay: f32[] = const [0.9]
    %less: f32[] = mul %old, %decay
    %next: f32[] = add %less, %x
    output %next "y"
    output %next "next"
    state "old" = "next")",
              R"(
    volatile float tiny = 1e-40f;
    float x = 1, y = 0;
    m_state state;
    m_reset(&state);
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    for (int k = 0; k < 2000; ++k, x = 0) assert(m_run(arena, &state, &x, &y) == M_OK && (y == 0 || y >= 0x1p-126f));
    assert(y == 0 && fegetround() == FE_UPWARD && fetestexcept(FE_UNDERFLOW) == 0 && tiny + tiny > tiny);)");
}

}  // namespace
}  // namespace ingot
