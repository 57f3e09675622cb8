#include "ir/text.h"

#include <gmock/gmock.h>
#include <llvm/ADT/STLExtras.h>

#include <random>

#include "ir/builder.h"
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

void expect_same(const Region& got, const Region& wanted) {
  const auto type_of = [](const auto& value) -> Type { return *value; };
  EXPECT_TRUE(std::ranges::equal(got.arguments, wanted.arguments, {}, type_of, type_of));
  ASSERT_EQ(got.nodes.size(), wanted.nodes.size());
  for (const auto& [a, b] : llvm::zip(got.nodes, wanted.nodes)) {
    EXPECT_TRUE(Attributes(*a) == Attributes(*b)) << name_of(b->op);
    EXPECT_EQ(a->sources, b->sources);
    EXPECT_TRUE(std::ranges::equal(a->results, b->results, {}, type_of, type_of));
    for (const auto& [inner, other] : llvm::zip(a->regions, b->regions)) expect_same(inner, other);
  }
}

// The text alone would not show what the printer leaves out.
void expect_round_trip(const Graph& graph) {
  const std::string text = print_graph(graph);
  SCOPED_TRACE(text);
  const Graph read = parse_graph(text, "printed.ir");
  EXPECT_EQ(print_graph(read), text);
  expect_same(read.body, graph.body);
  const auto ports = [](const Graph& it) {
    return std::tie(it.input_names, it.output_names, it.labels, it.quantization, it.streams);
  };
  const auto size = [](const Size& it) { return std::tie(it.name, it.symbol, it.range); };
  const auto state = [](const State& it) { return std::tie(it.input, it.output, it.start, it.form, it.part_of); };
  EXPECT_TRUE(ports(read) == ports(graph));
  EXPECT_TRUE(std::ranges::equal(read.sizes, graph.sizes, {}, size, size));
  EXPECT_TRUE(std::ranges::equal(read.states, graph.states, {}, state, state));
}

std::string random_bytes(int64_t count, std::mt19937& random) {
  std::string bytes;
  // Bytes of all ones make NaNs with payloads common.
  while (std::ssize(bytes) < count) bytes += static_cast<char>(random() % 3 == 0 ? 0xFF : random());
  return bytes;
}

Tensor random_bits(DType dtype, const Ints& shape, std::mt19937& random) {
  std::string bytes = random_bytes(Type{dtype, to_shape(shape)}.max_bytes(), random);
  const int spare = dtype == DType::Bool ? 7 : 8 - std::min(bit_width(dtype), 8);
  for (char& byte : bytes)
    byte = static_cast<char>((storage_of(dtype) == DType::I8 ? int8_t(byte) : int{uint8_t(byte)}) >> spare);
  return Tensor::from_bytes(dtype, shape, bytes);
}

constexpr auto kTypeCount = static_cast<unsigned>(DType::U2) + 1;

TEST(TextProperties, EveryBitOfEveryTypeSurvives) {
  for (unsigned seed = 0; seed < 40 * kTypeCount && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    const auto dtype = static_cast<DType>(seed % kTypeCount);
    Graph graph;
    Builder b(graph.body);
    const Value state = graph.add_state("kept", {dtype, {2}}, random_bits(dtype, {2}, random));
    graph.states[0].part_of = random_bytes(seed % 4, random);
    for (const Ints& shape : {Ints{}, Ints{0, 3}, Ints{2, 2}, Ints{17}}) b.constant(random_bits(dtype, shape, random));
    const IndexExpr i = counter("i0", 3);
    b.view(state, {3}, {{i}, {1 - i}}, random_bits(dtype, {}, random));
    expect_round_trip(graph);
  }
}

TEST(TextProperties, EveryOperationSurvivesInEachOfItsTypes) {
  for (unsigned number = 0; number < kTypeCount; ++number) {
    const auto dtype = static_cast<DType>(number);
    Graph graph{.input_names = {"x", "c"}, .output_names = {"y"}};
    const Value x = graph.body.add_argument({dtype, {2}}), condition = graph.body.add_argument({DType::Bool, {2}});
    Builder b(graph.body);
    for (auto op = ScalarOp::Neg; op < ScalarOp::Select; op = static_cast<ScalarOp>(static_cast<int>(op) + 1)) {
      if (!is_narrow(dtype) && accepts(op, dtype)) b.map(op, Values(info(op).operands, x));
    }
    for (unsigned other = 0; other < kTypeCount; ++other) b.cast(x, static_cast<DType>(other));
    if (is_float(dtype))
      b.bit_cast(x, size_of(dtype) == 8 ? DType::U64 : dtype == DType::F32 ? DType::U32 : storage_of(dtype));
    graph.body.results = {b.select(condition, x, x)};
    expect_round_trip(graph);
  }
}

TEST(TextProperties, NamesOfAnyBytesSurviveOnEveryPrimitive) {
  for (unsigned seed = 0; seed < 200 && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    const auto name = [&](int64_t length) { return random_bytes(length, random); };
    Graph graph = parse_graph(kEverything, "all.ir");
    graph.input_names = {name(0), name(9)};
    graph.output_names = {name(5), name(6)};
    graph.sizes[0].name = name(seed % 7);
    for (const auto& node : graph.body.nodes) node->sources = {name(seed % 5), name(8)};
    graph.labels[graph.output_names[1]] = {{name(0), name(3), name(9)}, seed % 2 == 0};
    graph.quantization.outputs[graph.output_names[0]] = {1.0f / static_cast<float>(1 + random()), 100 - int64_t{seed}};
    graph.streams.inputs[graph.input_names[0]] = {1, seed};
    graph.add_state(name(4), {DType::I32, {}}, Tensor::scalar(DType::I32, seed % 3));
    graph.states[0].form = static_cast<State::Form>(seed % 5);
    expect_round_trip(graph);
  }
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
  expect_refusal("%y: f32[20] = const @0", "the data of f32[20] is missing");
  expect_refusal("%y: u8[2] = const @0", "@0 is missing");
  expect_refusal("%y: f32[2, 3] = frobnicate %x", "unknown operation");
  expect_refusal("%y: f32[2000000, 2000000] = view %x[0, 0]", "past the limit");
  expect_refusal("%y: f32[2] = loop $t to 2 (%x) { |%a: f32[2, 3]| yield (%a) }", "result 0 of the loop");
}

}  // namespace
}  // namespace ingot
