#include "tests/custom/fixture.h"

namespace ingot {
namespace {

using Choices = CustomOperators;

constexpr const char* kFamily = R"ops(
INGOT_OP("Op") float anywhere(float x, int mode = 0) { return x; }
INGOT_OP("Op") INGOT_WHEN("mode == 1 && x[-1] % 3 == 0") float thirds(float x, int mode = 0) { return x; }
INGOT_OP("Op") INGOT_TARGET("cortex-m") float on_boards(float x, int mode = 0) { return x; }
INGOT_OP("Op") INGOT_TARGET("cortex-m0") float smallest(float x, int mode = 0) { return x; }
INGOT_OP("Op") INGOT_TARGET("cpu") int8_t for_bytes(int8_t x) { return x; }
)ops";

TEST_F(Choices, TheMostSpecificWins) {
  const Outcome plain = inspect(kFamily);
  EXPECT_THAT(plain, Ends(0, "\"node\" (Op): anywhere (" + folder / "ops.cpp:4)"));
  EXPECT_THAT(plain, Ends(0, "not thirds: `mode == 1` does not hold"));
  EXPECT_THAT(plain, Ends(0, "not on_boards: it is for cortex-m, not portable"));
  EXPECT_THAT(inspect(kFamily, "with mode 1"), Ends(0, "(Op): thirds"));
  EXPECT_THAT(inspect(kFamily, "with mode 1", "cortex-m4"), Ends(0, "(Op): on_boards"));
  EXPECT_THAT(inspect(kFamily, "", "cortex-m0"), Ends(0, "(Op): smallest"));
}

TEST_F(Choices, ATieNamesBoth) {
  const Outcome outcome =
      inspect("INGOT_OP(\"Op\") float a(float x) { return x; }\nINGOT_OP(\"Op\") float b(float x) { return x; }");
  EXPECT_THAT(outcome, Ends(1, cat("tie: a (", folder / "ops.cpp:3) and b (", folder / "ops.cpp:4)")));
}

TEST_F(Choices, ASectionIsAnOptionOfBoards) {
  const std::string path = ops(
      R"ops(INGOT_OP("Op") INGOT_TARGET("cortex-m") INGOT_OPTIONS("section = '.fast'") float op(float x) { return x; })ops");
  ASSERT_THAT(ingot({"compile", model(), "--ops", path, "--target", "cortex-m4", "-o", out}), succeeds());
  EXPECT_THAT(read_file(path_in(out, "model_ops.h")), testing::HasSubstr("section(\".fast\")"));
}

TEST_F(Choices, MistakesHaveTheirLine) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"float op(float x) { return z; }", "ops.cpp:4:28: error: use of undeclared identifier 'z'"},
      {"float op(float x, long double* y) { return x; }", "ops.cpp:4: a function with outputs"},
      {"struct S* op(float x);", "ops.cpp:4: an operator returns a number"},
      {"float op(In<float> x) { return 0; }", "ops.cpp:4: a function that takes tensors"},
      {"void op(In<float> x) {}", "ops.cpp:4: op has no output"},
      {"void op(In<float> x, Out<float> y, Scratch<float> s) {}", "must give the shape of 's'"},
      {"INGOT_SHAPES(\"x[n -> y[n]\")\nvoid op(In<float> x, Out<float> y) {}", "ops.cpp:4: in INGOT_SHAPES: expected"},
      {"INGOT_SHAPES(\"z[n]\") void op(In<float> x, Out<float> y) {}", "'z' is no input of op"},
      {"INGOT_WHEN(\"x[0] = 2\") float op(float x) { return x; }", "in INGOT_WHEN: unexpected `= 2`"},
      {"INGOT_TARGET(\"gpu\") float op(float x) { return x; }", "unknown target 'gpu'"},
      {"INGOT_OPTIONS(\"threads = 32\") float op(float x) { return x; }", "only for a __global__ function"}};
  for (const auto& [text, message] : mistakes) EXPECT_THAT(inspect(cat("INGOT_OP(\"Op\")\n", text)), Ends(1, message));
}

TEST_F(Choices, MismatchesNameBothSides) {
  const auto refusal = [&](const char* text, const char* attributes = "") {
    return inspect(cat("INGOT_OP(\"Op\") ", text), attributes);
  };
  EXPECT_THAT(refusal("float op(double x) { return 0; }"),
              Ends(1, "it takes `double x`, but the node gives f32[2, 3]"));
  EXPECT_THAT(refusal("float op(float x, float y) { return 0; }"),
              Ends(1, "the input 'y', but the node has no input 1"));
  EXPECT_THAT(refusal("int op(float x) { return 0; }"),
              Ends(1, "it gives i32[2, 3], but the node's result is f32[2, 3]"));
  EXPECT_THAT(refusal("float op(float x) { return 0; }", "with gain 2"),
              Ends(1, "gain = 2, which it neither takes nor tests"));
  EXPECT_THAT(refusal("float op(float x, int k = 0) { return 0; }", "with k 0.5"),
              Ends(1, "`int k`, but the node has 0.5"));
  EXPECT_THAT(refusal("void op(In<float> x, Out<float> y, int k) {}"),
              Ends(1, "'k', but the node has no such attribute"));
  EXPECT_THAT(refusal("INGOT_SHAPES(\"x[n, n]\") void op(In<float> x, Out<float> y) {}"),
              Ends(1, "it takes x[n, n], but the node gives [2, 3], and n is 2"));
  EXPECT_THAT(refusal("float op(In<float> x, At<1> at) { return 0; }"), Ends(1, "At<1>, but its result is f32[2, 3]"));
}

TEST_F(Choices, BadFilesAreNamed) {
  const auto load = [&](const std::string& path) { return ingot({"inspect", model(), "--ops", path}); };
  EXPECT_THAT(load(folder / "absent.cpp"), Ends(1, "absent.cpp: cannot read the file"));
  EXPECT_THAT(load(ops("int f() { return 0; }")), Ends(1, "it defines no operator"));
  EXPECT_THAT(load(file("ops.onnx", "text")), Ends(1, "ops.onnx: "));
  EXPECT_THAT(load(file("ops.ir", "ingot-ir 1\noperator \"Op\"\ninput %x: f32[$n]\noutput %x")), Ends(1, "ops.ir:3:"));
}

}  // namespace
}  // namespace ingot
