// Small files that ask for too much. The real program reads each with 1 GiB of memory and a minute of the processor.
#include "ir/limits.h"

#include <llvm/Support/Endian.h>

#include <filesystem>

#include "driver/npy.h"
#include "frontend/apart.h"
#include "tests/driver/command_line.h"
#include "tests/frontend/onnx_builder.h"

namespace ingot {
namespace {

using test::bytes_field;
using test::number_field;
using test::OnnxGraph;

constexpr const char* kCopy = "input %x: f32[2] \"x\"\noutput %x \"y\"\n";

std::string times(int count, llvm::StringRef text) { return join(std::vector(count, text), ""); }

/// Function `f<k>` calls the one before it `calls` times in a row, and the graph calls the last.
std::string model_of_functions(int depth, int calls) {
  const std::string opsets = bytes_field(9, number_field(2, 18));
  std::string model = OnnxGraph().input("x", {"2"}).node(cat("own:f", depth), {"x"}, {"y"}).outputs({"y"}).model();
  for (int k = 0; k <= depth; ++k) {
    std::string function = bytes_field(1, cat("f", k)) + bytes_field(10, "own") + bytes_field(4, "v0") +
                           bytes_field(5, cat("v", calls)) + opsets;
    for (int call = 0; call < calls; ++call) {
      function += bytes_field(
          7, test::node_message(k == 0 ? "Identity" : cat("own:f", k - 1), {cat("v", call)}, {cat("v", call + 1)}));
    }
    model += bytes_field(25, function);
  }
  return model;
}

std::string model_of_branches(int depth) {
  const OnnxGraph plain = OnnxGraph().outputs({"x"});
  OnnxGraph inner = plain;
  for (int k = 0; k < depth; ++k)
    inner = OnnxGraph().node("If", {"c"}, {"y"}, {{"then_branch", inner}, {"else_branch", plain}}).outputs({"y"});
  return inner.input("x", {"2"}).weight("c", test::boolean(true)).model();
}

/// `sum` adds up this many ones.
OnnxGraph graph_of_sum(int64_t count) {
  return OnnxGraph()
      .weight("count", test::ints({count}))
      .node("ConstantOfShape", {"count"}, {"ones"}, {{"value", test::ints({1})}})
      .node("ReduceSum", {"ones"}, {"sum"});
}

class Limits : public CommandLine {
 protected:
  static Outcome capped(const Words& arguments) {
    return run_process(joined<std::string>({{"prlimit", "--as=1073741824", "--cpu=60", INGOT_PROGRAM}, arguments}));
  }

  Outcome read(const std::string& name, llvm::StringRef bytes, const Words& flags = {}) const {
    return capped(joined<std::string>({{"opt", file(name, bytes)}, flags}));
  }

  Outcome read_ir(const std::string& text) const { return read("model.ir", "ingot-ir 1\n" + text); }

  Outcome run_on(const std::string& arrays) const {
    return capped({"run", file("model.ir", cat("ingot-ir 1\n", kCopy)), "--inputs", arrays, "--outputs", out});
  }

  /// It takes no room on the disk.
  std::string hollow_file(const std::string& name, int64_t size) const {
    std::filesystem::resize_file(file(name, "\x08\x08"), size);
    return folder / name;
  }
};

TEST_F(Limits, FileSize) {
  for (const char* name : {"a.onnx", "a.tflite", "a.nnp", "a.ir"})
    EXPECT_THAT(capped({"opt", hollow_file(name, kMaxFileBytes + 1)}), Ends(1, "past the limit of 16 GiB"));
  EXPECT_THAT(run_on(hollow_file("a.npz", kMaxFileBytes + 1)), Ends(1, "past the limit of 16 GiB"));
  for (const char* name : {"b.onnx", "b.protobuf", "b.nntxt"})
    EXPECT_THAT(capped({"opt", hollow_file(name, kMaxMessageBytes)}), Ends(1, "2 GiB"));
  EXPECT_THAT(capped({"opt", "/dev/zero"}), Ends(1, "this is a device"));
}

TEST_F(Limits, UnpackedSize) {
  // The entry's header leaves its sizes to a field of 64 bits.
  const auto claiming = [](const std::string& name, int64_t size) {
    std::string bytes = cat(llvm::StringRef("PK\3\4\55\0\0\0\10\0", 10), std::string(8, '\0'), std::string(8, '\xFF'),
                            static_cast<char>(name.size()), llvm::StringRef("\0\24\0", 3), name,
                            llvm::StringRef("\1\0\20\0", 4), std::string(32, '\1'));
    llvm::support::endian::write64le(&bytes[bytes.size() - 32], size);
    return bytes;
  };
  EXPECT_THAT(run_on(file("x.npz", claiming("x.npy", kMaxFileBytes + 1))), Ends(1, "more than the limit of 16 GiB"));
  EXPECT_THAT(read("a.nnp", claiming("a.nntxt", kMaxMessageBytes + 1)), Ends(1, "more than the limit of 2 GiB"));
}

TEST_F(Limits, TensorSize) {
  EXPECT_THAT(read_ir("input %x: i8[1048576, 1048576] \"x\"\noutput %x \"y\""), succeeds());
  for (const char* shape : {"1048576, 1048577", "4294967296, 4294967296", "0, 4611686018427387904, 4"})
    EXPECT_THAT(read_ir(cat("input %x: i8[", shape, "] \"x\"\noutput %x \"y\"")), Ends(1, "limit of 2^40 elements"));
  const auto padded = OnnxGraph()
                          .input("x", {"2"})
                          .weight("pads", test::ints({INT64_MAX, INT64_MAX}))
                          .node("Pad", {"x", "pads"}, {"y"})
                          .outputs({"y"});
  EXPECT_THAT(read("a.onnx", padded.model()), Ends(1, "limit of 2^40 elements"));
}

TEST_F(Limits, ArraySize) {
  const std::string sparse = bytes_field(1, test::tensor_message("w", test::floats({1}))) +
                             bytes_field(2, test::tensor_message("", test::ints({0}))) +
                             number_field(3, kMaxFileBytes / 4 + 1);
  EXPECT_THAT(read("a.onnx", OnnxGraph().field(15, sparse).outputs({"w"}).model()), Ends(1, "16 GiB for one array"));
  EXPECT_THAT(read_ir("%x: f32[4000000000] = const @0\noutput %x \"y\""), Ends(1, "is missing"));
}

TEST_F(Limits, Rank) {
  EXPECT_THAT(read_ir(cat("input %x: i8[", times(31, "1, "), "1] \"x\"\noutput %x \"y\"")), succeeds());
  EXPECT_THAT(read_ir(cat("input %x: i8[", times(32, "1, "), "1] \"x\"\noutput %x \"y\"")), Ends(1, "limit of 32"));
  const auto reshaped = [](int64_t rank) {
    return graph_of_sum(rank).input("x", {"1"}).node("Reshape", {"x", "ones"}, {"y"}).outputs({"y"}).model();
  };
  EXPECT_THAT(read("a.onnx", reshaped(100'000)), Ends(1, "rank 100000 is past the limit of 32"));
  EXPECT_THAT(read("a.onnx", reshaped(kMaxListLength + 1)), Ends(1, "for a list of sizes or axes"));
  EXPECT_THAT(run_on(file("x.npy", print_npy(Tensor(DType::F32, Ints(33, 1))))), Ends(1, "limit of 32"));
}

TEST_F(Limits, Nesting) {
  const auto too_deep = Ends(1, "past the limit of 200 levels");
  EXPECT_THAT(read_ir(cat("input %x: i8[", times(100'000, "("))), too_deep);
  EXPECT_THAT(read_ir(cat("input %c: bool[] \"c\"\n", times(100'000, "if %c {"))), too_deep);
  EXPECT_THAT(read("a.onnx", model_of_functions(190, 1)), succeeds());
  EXPECT_THAT(read("a.onnx", model_of_functions(20'000, 1)), too_deep);
  EXPECT_THAT(read("a.onnx", model_of_branches(190)), succeeds());
  EXPECT_THAT(read("a.onnx", model_of_branches(210)), too_deep);
  EXPECT_THAT(read("a.onnx", model_of_branches(1000)), too_deep);
}

TEST_F(Limits, Nodes) {
  EXPECT_THAT(read("a.onnx", model_of_functions(5, 100)), Ends(1, "past the limit of 2097152 nodes"));
  EXPECT_THAT(read("a.nntxt", R"(network { repeat_info { id: "r" times: 100001 } variable { repeat_id: "r" } })"),
              Ends(1, "limit of 100000 functions or variables"));
  EXPECT_THAT(read("a.nntxt", R"(network {
    repeat_info { id: "r" times: 1000000000000 } variable { name: "x" } variable { name: "y" }
    function { type: "RecurrentOutput" input: "x" output: "y" recurrent_param { repeat_id: "r" } } })"),
              Ends(1, "past the limit of 2097152 nodes"));
}

TEST_F(Limits, Formulas) {
  EXPECT_THAT(read_ir(cat("size $a in 0..9 \"a\"\nsize $b in 0..9 \"b\"\ninput %x: i8[", times(200, "($a + $b + 1) * "),
                          "1] \"x\"")),
              Ends(1, "past the limit of 4096 terms"));
}

TEST_F(Limits, FoldingThatAShapeNeedsIsRefused) {
  const auto model = [](int64_t count) {
    return graph_of_sum(count).node("ConstantOfShape", {"sum"}, {"y"}).outputs({"y"}).model();
  };
  EXPECT_THAT(read("a.onnx", model(1000)), Ends(0, "f32[1000]"));
  EXPECT_THAT(read("a.onnx", model(kMaxFoldingSteps + 2)), Ends(1, "past the limit of 268435456 steps"));
}

TEST_F(Limits, OtherFoldingIsLeftToRunTime) {
  const auto folded = [&](int64_t count) {
    return read("a.onnx", graph_of_sum(count).outputs({"sum"}).model(), {"--pass", "fold-constants"});
  };
  EXPECT_THAT(folded(100'000), Ends(0, "const [100000]"));
  EXPECT_THAT(folded(kMaxFoldingSteps + 2), Ends(0, "reduce add"));
}

TEST_F(Limits, NoPassRefusesWhatItCannotFold) {
  const auto model = graph_of_sum(kMaxFoldingSteps + 2)
                         .input("x", {"2"})
                         .node("Concat", {"sum", "sum"}, {"sums"}, {{"axis", 0}})
                         .node("Gather", {"x", "sums"}, {"picked"})
                         .node("Cast", {"sum"}, {"mask"}, {{"to", 9}})
                         .node("Where", {"mask", "x", "picked"}, {"y"})
                         .outputs({"y"});
  EXPECT_THAT(capped({"inspect", file("a.onnx", model.model())}), succeeds());
}

TEST_F(Limits, LongChainsDoNotFillTheStack) {
  const auto chain = [](OnnxGraph graph) {
    constexpr int kLength = 20'000;
    for (int k = 0; k < kLength; ++k) graph.node("Neg", {cat("v", k)}, {cat("v", k + 1)});
    return graph.node("ConstantOfShape", {cat("v", kLength)}, {"y"}).outputs({"y"}).model();
  };
  EXPECT_THAT(read("a.onnx", chain(OnnxGraph().weight("v0", test::ints({7})))), Ends(0, "f32[7]"));
  EXPECT_THAT(read("a.onnx", chain(OnnxGraph().input("v0", {"1"}, DType::I64))), Ends(1, "--const v0=VALUE"));
}

TEST(Budget, AddsUpWhileItLives) {
  const auto spend_half = [] { Budget::spend(Budget::Bytes, kMaxModelBytes / 2); };
  {
    const Budget budget;
    spend_half();
    spend_half();
    EXPECT_THAT([] { Tensor(DType::I8, {1}); }, refuses("past the limit of 32 GiB"));
  }
  for (int k = 0; k < 3; ++k) EXPECT_NO_THROW(spend_half());
}

TEST(RunApart, OutlivesWhatItRuns) {
  using frontend::run_apart;
  EXPECT_EQ(run_apart([] { return std::string(1 << 20, 'e'); }, 10), std::string(1 << 20, 'e'));
  EXPECT_THAT([] { run_apart([]() -> std::string { fail("no way"); }, 10); }, refuses("no way"));
  EXPECT_EQ(run_apart([]() -> std::string { std::abort(); }, 10), std::nullopt);
  const auto spin = [] {
    for (const volatile bool goes_on = true; goes_on;) {
    }
    return std::string();
  };
  EXPECT_EQ(run_apart(spin, 1), std::nullopt);
}

}  // namespace
}  // namespace ingot
