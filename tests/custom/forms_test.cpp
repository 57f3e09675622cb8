#include <llvm/ADT/StringExtras.h>

#include "tests/custom/fixture.h"

namespace ingot {
namespace {

using testing::HasSubstr;
using testing::Not;

class Forms : public CustomOperators {
 protected:
  // Bend gives [[17, 16, 14], [2, 17, -20]], and Weigh [[17, -32, 7], [2, -34, -10]].
  Outcome verify_forms(Words words, const Words& settings = {kStrict}) const {
    llvm::append_range(words, Words{"--ops", custom_data("forms.cc")});
    return verify(words, {{"x", floats({1, 2, 3, 9, -5, 20}).reshaped({2, 3})}},
                  {{"value", floats({-32, -34})},
                   {"later", Tensor::of_ints({4, 4})},
                   {"last", floats({35, 36, 36, 43, 29, 29}).reshaped({2, 3})}},
                  settings);
  }

  // For a model from "x" to "y" that doubles.
  Outcome verify_doubling(const std::string& path, llvm::StringRef text, const std::string& target) const {
    return verify({path, "--ops", ops(text), "--target", target}, {{"x", floats({1, 2, 3, 4, 5, 6}).reshaped({2, 3})}},
                  {{"y", floats({2, 4, 6, 8, 10, 12}).reshaped({2, 3})}}, target == "cuda" ? Words{} : Words{kStrict});
  }

  const std::string forms = custom_data("forms.ir");
};

TEST_F(Forms, AllRunUnderSanitizers) {
  EXPECT_THAT(verify_forms({forms, "--target", "portable"}, {cat(kStrict, " -O0 -fsanitize=address,undefined")}),
              succeeds());
}

TEST_F(Forms, AllRunOnABoardWithLittleMemory) {
  EXPECT_THAT(verify_forms({forms, "--target", "cortex-m4", "--io-in-arena"}), succeeds());
}

TEST_F(Forms, AllRunOnCuda) { EXPECT_THAT(verify_forms({forms, "--target", "cuda"}, {}), succeeds()); }

TEST_F(Forms, CudaHasKernelsAndLaunchersOfItsOwn) {
  const std::string path = file("sums.ir", R"(ingot-ir 1
    size $n in 1..9 "n"
    input %x: f32[$n, 3] "x"
    %more: f32[$n, 3] = add %x, %x
    %sums: f32[$n] = extern "RowSum" (%more) from "sum"
    %y: f32[$n] = extern "Copy" (%sums) from "copy"
    output %y "y")");
  const std::string kernels = custom_data("kernels.cu");
  for (const char* target : {"cuda", "portable"}) {
    EXPECT_THAT(verify({path, "--ops", kernels, "--target", target},
                       {{"x", floats({1, 2, 3, 4, 5, 6}).reshaped({2, 3})}}, {{"y", floats({12, 30})}}, {}),
                succeeds());
  }
  const Outcome report = ingot({"inspect", path, "--ops", kernels, "--target", "cuda"});
  EXPECT_THAT(report, Ends(0, "(RowSum): row_sum_by_warps"));
  EXPECT_THAT(report, Ends(0, "(Copy): copy_in_stream"));
  if (!is_on_path("nvcc")) return;
  EXPECT_THAT(ingot({"compile", path, "--ops", kernels, "--target", "cuda", "--check", "-o", out}), succeeds());
}

TEST_F(Forms, GradientsAreTheUsersOwn) {
  const std::string path = ops(R"ops(
    INGOT_OP("Op") float op(float x, float gain = 1) { return gain * x * x; }
    INGOT_GRADIENT("Op", "x") float op_dx(float x, float dy, float gain = 1) { return 2 * gain * x * dy; }
    INGOT_OP("Dot") INGOT_SHAPES("x[n, t], w[t] -> [n]")
    float dot(In<float> x, In<float> w, At<1> at) { return x(at[0], 0) * w[0] + x(at[0], 1) * w[1]; }
    INGOT_GRADIENT("Dot", "x") float dot_dx(In<float> x, In<float> w, In<float> dy, At<2> at) { return dy[at[0]] * w[at[1]]; }
  )ops");
  const std::string graph = file("graph.ir", R"(ingot-ir 1
    input %x: f32[2, 2] "x"
    input %w: f32[2] "w"
    %a: f32[2, 2] = extern "Op" (%x) with gain 3
    %y: f32[2] = extern "Dot" (%a, %w) from "dot"
    output %y "y")");
  EXPECT_THAT(
      verify({graph, "--ops", path, "--grad", "x", "--target", "portable"},
             {{"x", floats({1, 2, 3, 4}).reshaped({2, 2})}, {"w", floats({1, -1})}, {"grad_y", floats({1, 10})}},
             {{"y", floats({-9, -21})}, {"grad_x", floats({6, -12, 180, -240}).reshaped({2, 2})}}),
      Ends(0, "ok       \"grad_x\""));
  EXPECT_THAT(ingot({"inspect", graph, "--ops", path, "--grad", "w"}), Ends(1, "has no gradient for its input 1"));
}

TEST_F(Forms, ADumpIsAModelThatNeedsItsOperators) {
  ASSERT_THAT(ingot({"inspect", forms, "--ops", custom_data("forms.cc"), "--dump-ir", out}), succeeds());
  const std::string dump = path_in(out, "00-read.ir");
  EXPECT_THAT(verify_forms({dump, "-O0", "--target", "portable"}, {"CXX=clang++-19", kStrict}), succeeds());
  EXPECT_THAT(ingot({"inspect", dump}), Ends(1, "needs the file that defines mine::bend; give it with --ops"));
}

TEST_F(Forms, OnlyWhatIsUsedIsCopied) {
  ASSERT_THAT(ingot({"compile", forms, "--ops", custom_data("forms.cc"), "-o", out}), succeeds());
  const std::string copy = read_file(path_in(out, "forms_ops.h"));
  EXPECT_THAT(copy, HasSubstr("struct Line"));
  for (const char* absent : {"never_used", "No operator calls", "helpers.h", "<ingot/"})
    EXPECT_THAT(copy, Not(HasSubstr(absent)));
  EXPECT_THAT(ingot({"audit", out}), succeeds());
}

TEST_F(Forms, TheCopyMeansWhatTheFileDoes) {
  file("gains.inc", "1, 2");
  EXPECT_THAT(verify_doubling(model(), R"(#include <math.h>
    namespace outer {
    namespace inner {
    [[maybe_unused]] [[nodiscard]] static float unused(float x) { return x; }
    }}
    #include <algorithm>
    using namespace std;
    const float kGains[] = {
    #include "gains.inc"
    };
    static float gain_1() { return kGains[1]; }
    #define GAIN(k) gain_##k()
    inline float round(float x, float step, int = 0) { return round(x / step) * step; }
    inline int ceil(int x, int step = 4) { return (x + step - 1) / step * step; }
    inline float max(float a, float b, float c) { return max(max(a, b), c); }
    INGOT_OP("Op") float op(float x) {
    #define Index 0.25F
      return max(0, Index, round(GAIN(1) * ceil(x - Index), 2));
    })",
                              "portable"),
              succeeds());
}

TEST_F(Forms, OverloadsAndIntegerTypesAreToldApart) {
  const std::string path = file("types.ir", R"(ingot-ir 1
    input %x: f32[2, 3] "x"
    %a: i32[2, 3] = cast %x
    %b: i32[2, 3] = extern "Twice" (%a) from "twice"
    %c: i32[2, 3] = extern "Copy" (%b) from "integers"
    %d: f32[2, 3] = cast %c
    %y: f32[2, 3] = extern "Copy" (%d) from "reals"
    output %y "y")");
  EXPECT_THAT(verify_doubling(path, R"(
    INGOT_OP("Twice") void twice(const int* x, int* y) { for (int k = 0; k < 6; ++k) y[k] = 2 * x[k]; }
    INGOT_OP("Copy") int copy(In<int> x, At<2> at) { return x(at[0], at[1]); }
    INGOT_OP("Copy") float copy(In<float> x, At<2> at) { return x(at[0], at[1]); })",
                              "cortex-m4"),
              succeeds());
}

TEST_F(Forms, CudaHasTheCommonPartOfStd) {
  const char* text = R"(#include <algorithm>
    #include <array>
    #include <cmath>
    #include <limits>
    constexpr std::array kGains = {1.0F, 2.0F};
    static_assert(std::numeric_limits<int8_t>::min() == -128 && std::numeric_limits<uint16_t>::max() == 65535);
    #define ZERO 0.0F
    INGOT_OP("Op") float op(float x) {
      float low = std::numeric_limits<float>::infinity(), high = std::min(std::abs(x), ZERO);
      std::swap(low, high);
      return std::clamp(kGains[x > 0] * std::max(x, std::numeric_limits<float>::lowest()), low, high);
    })";
  EXPECT_THAT(verify_doubling(model(), text, "cuda"), succeeds());
  if (!is_on_path("nvcc")) return;
  EXPECT_THAT(ingot({"compile", model(), "--ops", ops(text), "--target", "cuda", "--check", "-o", out}), succeeds());
}

TEST_F(Forms, ALibraryIsCalledThroughItsHeader) {
  make_folder(folder / "vendor");
  file("vendor/vendor.h", "void negate(const float* x, float* y, long count);");
  const std::string library =
      file("vendor.c", "void negate(const float* x, float* y, long n) { while (n--) y[n] = -x[n]; }");
  build_with({"cc", "-c", library, "-o", folder / "vendor.o"});
  const std::string path =
      ops("namespace mine\n{\nextern \"C\" {\n#include <vendor.h>\n}\n"
          "INGOT_OP(\"Op\") void op(In<float> x, float* y) { negate(x.data, y, x.size()); }\n}");
  EXPECT_THAT(
      verify({model(), "--ops", path, "--target", "portable"}, {{"x", floats({1, 2, 3, 4, 5, 6}).reshaped({2, 3})}},
             {{"y", floats({-1, -2, -3, -4, -5, -6}).reshaped({2, 3})}},
             {"CPATH=" + folder / "vendor", "CXXFLAGS=" + folder / "vendor.o"}),
      succeeds());
}

TEST_F(Forms, InPlaceIsAskedFor) {
  const auto overwrites = [&](const char* note) {
    const std::string path = ops(cat("INGOT_OP(\"Op\") ", note, " void op(In<float> x, Out<float> y) {}"));
    const auto report = json_from({"inspect", model(), "--ops", path, "--in-place", "x=y", "--json"});
    return report.getInteger("arena_bytes") == 0;
  };
  EXPECT_TRUE(overwrites("INGOT_IN_PLACE(\"x\")"));
  EXPECT_FALSE(overwrites(""));
}

TEST_F(Forms, AScalarFunctionFusesOnEveryTarget) {
  const std::string path = file("conv.ir", R"(ingot-ir 1
    input %x: f32[8, 20] "x"
    input %w: f32[16, 8, 3] "w"
    %sum: f32[16, 18] = contract over [8, 3] %x[r0, i1 + r1], %w[i0, r0, r1] from "conv"
    %y: f32[16, 18] = extern "Snake" (%sum) from "snake"
    output %y "y")");
  for (const char* target : {"avx512", "cortex-m4", "cuda"}) {
    const auto report = json_from({"inspect", path, "--ops", custom_sample("snake.cpp"), "--target", target, "--json"});
    EXPECT_EQ(report.getArray("kernels")->size(), 1U) << target;
  }
}

TEST_F(Forms, LineEndsAndMarksChangeOnlyTheHash) {
  const auto compiled = [&](const std::string& text) {
    EXPECT_THAT(ingot({"compile", model(), "--ops", file("ops.cpp", text), "-o", out}), succeeds());
    return std::pair(read_file(path_in(out, "model.h")), read_file(path_in(out, "model_ops.h")));
  };
  const std::string plain =
      "#include <ingot/op.h>\n// Unused.\nint f() { return 1; }\nINGOT_OP(\"Op\")\nfloat op(float x) {\n  return "
      "x;\n}\n";
  const auto first = compiled(plain), second = compiled("\xEF\xBB\xBF" + join(llvm::split(plain, '\n'), "\r\n"));
  EXPECT_NE(first.first, second.first);
  EXPECT_EQ(first.second, second.second);
}

TEST_F(Forms, AGraphTakesAttributesAndAnyShapeAndFolds) {
  const std::string graph = file("ops.ir",
                                 "\xEF\xBB\xBFingot-ir 1\r\noperator \"Other\"\r\ninput %x: i8[1]\r\noutput %x\r\n"
                                 "operator \"Op\"\r\nattribute $by\r\nattribute $gain = 2.5\r\ninput %x: T[..., $n]\r\n"
                                 "%gain: T[] = const $gain\r\n%more: T[..., $n] = mul %x, %gain\r\n"
                                 "%y: T[..., $n] = roll %more by [0, $by]\r\noutput %y\r\n");
  const Outcome folded =
      ingot({"opt", model("with by 1"), "--ops", graph, "--const", "x=1,2,3,4,5,6", "--pass", "fold-constants"});
  EXPECT_THAT(folded, Ends(0, "const [7.5, 2.5, 5, 15, 10, 12.5]"));
  EXPECT_THAT(ingot({"inspect", model(), "--ops", graph}), Ends(1, "the node has no attribute 'by'"));
  EXPECT_THAT(ingot({"inspect", model("with by 1, more 2"), "--ops", graph}), Ends(1, "the attribute 'more'"));
}

TEST_F(Forms, ConstantsAreNotFoldedThroughCpp) {
  EXPECT_THAT(ingot({"opt", model(), "--ops", ops("INGOT_OP(\"Op\") float op(float x) { return x; }"), "--const", "x=1",
                     "--pass", "fold-constants"}),
              Ends(0, "extern \"op\""));
}

TEST_F(Forms, ASelfTestNeedsAGraph) {
  const std::string cpp = ops("INGOT_OP(\"Op\") INGOT_TARGET(\"cpu\") float op(float x) { return -x; }");
  const std::string graph =
      file("ops.ir", "ingot-ir 1\noperator \"Op\"\ninput %x: f32[...]\n%y: f32[...] = neg %x\noutput %y");
  EXPECT_THAT(ingot({"compile", model(), "--ops", cpp, "--self-test", "-o", out}), Ends(1, "Op is only C++"));
  const Outcome outcome = ingot({"compile", model(), "--ops", cpp, "--ops", graph, "--self-test", "-o", out});
  EXPECT_THAT(outcome, Ends(0, "model_ops.h"));
  EXPECT_THAT(outcome.errors, Not(HasSubstr("no node gets")));
}

TEST_F(Forms, OnlyScalarFunctionsStream) {
  const std::string path = file("signal.ir", R"(ingot-ir 1
    size $t in 1..100000 "t"
    input %x: f32[$t] "x"
    %a: f32[$t] = extern "Op" (%x) from "node"
    %y: f32[$t] = reduce add over [2] %a[i0 + r0 - 1 if i0 + r0 >= 1]
    output %y "y")");
  EXPECT_THAT(verify({path, "--stream", "t=2", "--target", "portable", "--ops",
                      ops("INGOT_OP(\"Op\") float op(float x) { return x + 10; }")},
                     {{"x", floats({1, 2, 3, 4})}}, {{"y", floats({11, 23, 25, 27})}}),
              succeeds());
  EXPECT_THAT(ingot({"inspect", path, "--stream", "t=2", "--ops",
                     ops("INGOT_OP(\"Op\") void op(In<float> x, Out<float> y) {}")}),
              Ends(1, "cannot be streamed"));
}

}  // namespace
}  // namespace ingot
