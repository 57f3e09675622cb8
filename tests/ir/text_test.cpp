#include "ir/text.h"

#include <gmock/gmock.h>

#include "ir/evaluate.h"

namespace ingot {
namespace {

// Every primitive, as the printer writes it.
constexpr const char* kEverything = R"(ingot-ir 1
size $n in 1..8 "batch"
input %0: f32[$n, 4] "x\0A\22"
input %1: i64[] "k"
symbol $0 in 0..3 = %1
%2: f32[$n, 4] = roll %0 by [0, $0] from "a", "b"
%3: f32[$n, 6] = view %2[i0, i1 - 1 if i1 - 1 >= 0, -i1 + 4 >= 0] else -inf
%4: f32[$n] = reduce max over [6] %3[i0, r0]
%5: f32[4, 5] = const @0
%6: f32[$n, 5] = contract over [4] %0[i0, r0], %5[r0, i1]
%7: i64[2] = iota 2 * i0 + 1
%8: f32[$n, 2] = gather over [5] %6[i0, g0], %7
%9: f32[$n, 5] = scatter add over [5] %6[i0, g0], %8, %7
%10: f32[$n, 7] = concat %9, %8 along 1
%11: f32[$n, 7] = cumulate add %10 along 1
%12: i64[$n, 3] = sort max %11
%13: i64[] = const [2]
%14: bool[] = less %1, %13
%15: f32[$n] = if %14 {
  %16: f32[$n] = neg %4
  yield (%16)
} {
  yield (%4)
}
%17: f32[$n], %18: f32[3, $n] = loop $1 to 3 (%15) { |%19: f32[$n]|
  %20: f32[$n] = view %0[i0, $1]
  %21: f32[$n] = add %19, %20
  yield (%21, %21)
}
output %18 "y"
output %12 "order"
data @0 "AACAPwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="
)";

TEST(Text, PrintsWhatItParsed) { EXPECT_EQ(print_graph(parse_graph(kEverything, "all.ir")), kEverything); }

TEST(Text, EvaluatesToTheWorkedAnswer) {
  Tensor x(DType::F32, {1, 4});
  std::ranges::copy(std::array{1.0f, 2.0f, 3.0f, 4.0f}, x.mutable_elements<float>().begin());
  const auto outputs = evaluate(parse_graph(kEverything, "all.ir"), {x, Tensor::scalar(DType::I64, 1)});
  EXPECT_EQ(outputs[0].as_ints(), (Ints{-3, -1, 2}));
  EXPECT_EQ(outputs[1].as_ints(), (Ints{0, 1, 2}));
}

TEST(Text, ReadsFilesAsEditorsSaveThem) {
  const Graph graph =
      parse_graph("\xEF\xBB\xBFingot-ir 1\r\n\r\n// note\r\ninput\t%x : f32[ 2 ] \"x\"\r\noutput %x \"y\"", "a.ir");
  EXPECT_EQ(print_graph(graph), "ingot-ir 1\ninput %0: f32[2] \"x\"\noutput %0 \"y\"\n");
}

void expect_refusal(const std::string& node, const std::string& message) {
  const std::string text = "ingot-ir 1\ninput %x: f32[2, 3] \"x\"\n" + node + "\noutput %y \"y\"\n";
  EXPECT_THAT([&] { parse_graph(text, "bad.ir"); }, testing::ThrowsMessage<Error>(testing::HasSubstr(message))) << node;
}

TEST(Verifier, NamesTheLineAndTheRule) {
  expect_refusal("%y: f32[2, 3] = slice %x[i0, i1 + 1]", "bad.ir:3:1: index i1 + 1 leaves axis 1");
  expect_refusal("%y: f32[2] = neg %x", "gives the shape [2, 3]");
  expect_refusal("%y: f32[2, 3] = not %x", "`not` does not take f32");
  expect_refusal("%y: f32[2, 3] = add %x", "takes 2 operands");
  expect_refusal("%y: f32[2, 3] = neg %z", "%z is not defined");
  expect_refusal("%y: f32[2, 5] = concat %x, %x along 1", "add up to 6");
  expect_refusal("%y: f32[2, 3] = roll %x by [1]", "one shift per axis");
  expect_refusal("%y: f32[2] = reduce sub over [3] %x[i0, r0]", "does not reduce");
  expect_refusal("%y: f32[2] = view %x[i0, $s]", "$s is not defined");
  expect_refusal("%y: f32[2] = const [1]", "needs 8 bytes");
  expect_refusal("%y: f32[20] = const @0", "@0 is missing");
  expect_refusal("%y: f32[2, 3] = frobnicate %x", "unknown operation");
  expect_refusal("%y: f32[2000000, 2000000] = view %x[0, 0]", "past the limit");
  expect_refusal("%y: f32[2] = loop $t to 2 (%x) { |%a: f32[2, 3]| yield (%a) }", "result 0 of the loop");
}

}  // namespace
}  // namespace ingot
