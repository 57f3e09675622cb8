// Each form of grid, at sizes that call for it and end inside a block, against the evaluator.
#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

#include <array>
#include <numeric>

#include "ir/text.h"
#include "tests/cuda/ptx.h"

namespace ingot {
namespace {

struct Case {
  const char* grid;  ///< A pattern that the program must match.
  const char* text;  ///< It computes `%y`, from `%x` and any other inputs.
  bool in_place = false;
};

constexpr auto kCases = std::to_array<Case>({
    {"elements blocks 3 width 4",
     R"(input %x: f32[30, 100] "x"  input %b: f32[100] "b"  %y: f32[30, 100] = add %x, %b)"},
    {"elements.* width 16", R"(input %x: i8[40, 96] "x"  %y: i8[40, 64] = view %x[39 - i0, i1 + 16])"},
    {"elements.* width 4", R"(input %x: f32[20, 64] "x"
       %y: f32[20, 80] = view %x[i0, i1 - 8 if i1 >= 8, 71 >= i1] else 7)"},
    {"elements.* width 4", R"(input %x: f32[20, 64] "x"
       %y: f32[20, 72] = view %x[i0, i1 - 3 if i1 >= 3, 66 >= i1] else 7)"},
    {"roll.* width 4 repeats 2", R"(input %x: f32[1101, 1000] "x"  %y: f32[1101, 1000] = roll %x by [3, 5])"},
    {"elements.* repeats 4", R"(input %x: i16[270339] "x"  %y: i16[270339] = neg %x)"},
    {"elements.* width 4", R"(input %x: f32[17, 64] "x"  input %k: i64[50, 1] "k"  %a: i64[50, 1] = abs %k
       %y: f32[50, 64] = gather over [17] %x[g0, i1], %a)"},
    {"transpose", R"(input %x: f32[3, 130, 101] "x"  input %z: f32[3, 101, 130] "z"
       %t: f32[3, 101, 130] = view %x[i0, i2, i1]  %y: f32[3, 101, 130] = sub %t, %z)"},
    {"transpose", R"(size $n in 0..400 "n"  input %x: i8[$n, 200] "x"  %y: i8[200, $n] = view %x[i1, i0])"},

    {"rows.* width 4 group 32", R"(input %x: f32[37, 200] "x"  %y: f32[37] = reduce max over [200] %x[i0, r0])"},
    {"rows.* group 256", R"(input %x: f64[3, 5001] "x"  %y: f64[3] = reduce add over [5001] %x[i0, r0])"},
    {"rows.* across", R"(input %x: i64[300, 45] "x"  %y: i64[45] = reduce add over [300] %x[r0, i0])"},
    {"rows.* group", R"(input %x: bool[5, 70] "x"  %y: bool[5] = reduce min over [70] %x[i0, r0])"},
    {"rows.* in place", R"(input %x: f32[37, 96] "x"  %m: f32[37, 1] = reduce max over [96] %x[i0, r0]
       %d: f32[37, 96] = sub %x, %m  %e: f32[37, 96] = exp %d  %s: f32[37, 1] = reduce add over [96] %e[i0, r0]
       %y: f32[37, 96] = div %e, %s)",
     true},
    {"rows.* across", R"(input %x: f32[50, 70] "x"  %m: f32[70] = reduce add over [50] %x[r0, i0]
       %y: f32[50, 70] = sub %x, %m)"},
    {"rows.* pieces", R"(input %x: f32[70001] "x"  %m: f32[] = reduce add over [70001] %x[r0]
       %y: f32[70001] = mul %x, %m)"},
    {"0: kernel reduce.*1: .*kernel reduce", R"(size $n in 0..40000 "n"  input %x: i32[$n, 16] "x"
       %y: i32[16] = reduce add over [$n] %x[r0, i0])"},

    {"scan.* group 256", R"(input %x: i32[3, 5000] "x"  %y: i32[3, 5000] = cumulate add %x along 1)"},
    {"scan.* group 256",
     R"(size $n in 0..700 "n"  input %x: f32[$n, 2] "x"  %y: f32[$n, 2] = cumulate max %x along 0)"},
    {"scan blocks 2\n", R"(input %x: f32[9, 300] "x"  %y: f32[9, 300] = cumulate add %x along 0)"},

    {"scatter.* group", R"(input %x: f32[17] "x"  input %u: f32[1000] "u"  input %k: i64[1000] "k"
       %a: i64[1000] = abs %k  %y: f32[17] = scatter replace over [17] %x[g0], %u, %a)"},
    {"scatter.* across", R"(input %x: f32[9, 40] "x"  input %u: f32[50, 40] "u"  input %k: i64[50, 1] "k"
       %a: i64[50, 1] = abs %k  %y: f32[9, 40] = scatter add over [9] %x[g0, i1], %u, %a)"},

    {"merge", R"(input %x: f32[7, 50] "x"  %y: i64[7, 50] = sort min %x)"},
    {"merge.* run 512", R"(input %x: f32[2, 1100] "x"  %y: i64[2, 1100] = sort max %x)"},
    {"merge.* run 512", R"(size $n in 5..1500 "n"  input %x: i8[$n] "x"  %y: i64[5] = sort max %x)"},

    {"roll.* elements", R"(input %x: f32[14, 14, 24] "x"  %y: f32[14, 14, 24] = roll %x by [3, 11, 5])"},
    {"cycles", R"(input %x: f32[14, 21, 24] "x"  %y: f32[14, 21, 24] = roll %x by [7, 3, 0])", true},
    {"cycles", R"(input %x: i16[12, 80] "x"  %y: i16[12, 80] = roll %x by [4, 40])", true},
    {"mirror.*mirror", R"(input %x: f32[13, 101] "x"  %y: f32[13, 101] = roll %x by [5, 37])", true},
    {"mirror.*mirror", R"(input %x: f32[9, 40] "x"  input %k: i64[] "k"  symbol $s in -8..8 = %k
       %y: f32[9, 40] = roll %x by [2, $s])",
     true},
    {"mirror.* width 4", R"(input %x: f32[101, 8] "x"  %y: f32[101, 8] = roll %x by [37, 0])", true},

    {"loop.* follows", R"(input %x: f32[600] "x"  input %w: f32[600, 600] "w"
       %h: f32[600], %y: f32[3, 600] = loop $t to 3 (%x) { |%c: f32[600]|
         %p: f32[600] = contract over [600] %c[r0], %w[i0, r0]  %a: f32[600] = tanh %p  %b: f32[600] = sub %a, %c
         %n: f32[600] = mul %a, %b  yield (%n, %b) })"},
    {"loop.*blocks [0-9][0-9]", R"(input %x: f32[200, 200] "x"
       %y: f32[200, 200] = loop $t to 3 (%x) { |%c: f32[200, 200]|
         %r: f32[200, 200] = view %c[i1, i0]  %n: f32[200, 200] = sub %r, %x  yield (%n) })"},
    {"symbol.*elements blocks [0-9][0-9]", R"(input %x: f32[300, 300] "x"  input %k: i64[] "k"
       symbol $s in -8..8 = %k  %a: f32[300] = reduce add over [300] %x[i0, r0]  %b: f32[300, 300] = mul %x, %a
       %c: f32[300, 300] = roll %b by [$s, 1]  %y: f32[300, 300] = add %b, %c)"},
});

Graph make(uint32_t number) {
  return parse_graph(cat("ingot-ir 1\n", kCases[number].text, "\noutput %y \"y\""), cat("case ", number));
}

PipelineOptions options_for(uint32_t number) {
  PipelineOptions options{target_named("cuda")};
  if (kCases[number].in_place) options.in_place = {{"x", "y"}};
  return options;
}

TEST(Forms, AreChosenWhereTheySuit) {
  for (uint32_t number = 0; number < kCases.size(); ++number) {
    const Program program = run_pipeline(make(number), options_for(number));
    EXPECT_THAT(print_program(program), testing::ContainsRegex(kCases[number].grid)) << "case " << number;
    EXPECT_TRUE(!kCases[number].in_place || arena_lower_bound(program) == 0) << "case " << number;
  }
}

TEST(Forms, MatchTheEvaluator) {
  std::vector<uint32_t> all(kCases.size());
  std::iota(all.begin(), all.end(), 0);
  expect_as_evaluated(all, make, options_for, strict_flags(), nullptr);
}

// None has weights, which alone may be read before the launch before has ended, or through the non-coherent cache.
TEST(Forms, ReadNothingStaleOnceNvccHasBuiltThem) {
  if (!is_on_path("nvcc")) GTEST_SKIP() << "the CUDA toolkit is not installed";
  std::vector<EmittedModel> models;
  for (uint32_t number = 0; number < kCases.size(); ++number)
    models.push_back(emit_model(make(number), cat("case", number), options_for(number)));
  const std::string ptx = ptx_of(models);
  size_t launches = 0;
  for (const llvm::StringRef kernel : llvm::drop_begin(llvm::split(ptx, ".entry "))) {
    const auto [before, after] = kernel.split("griddepcontrol.wait");
    EXPECT_FALSE(after.empty() || before.contains("ld.global") || before.contains("st.global") ||
                 kernel.contains("ld.global.nc"))
        << kernel.split('(').first.str();
    ++launches;
  }
  EXPECT_GE(launches, kCases.size());
}

}  // namespace
}  // namespace ingot
