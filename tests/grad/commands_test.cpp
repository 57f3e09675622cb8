// --grad, through the real program.

#include <llvm/ADT/StringExtras.h>

#include "tests/driver/command_line.h"
#include "tests/grad/stored.h"

namespace ingot {
namespace {

using testing::HasSubstr;

constexpr const char* kLayer = R"(ingot-ir 1
input %x: f32[2] "x"
input %n: i64[] "n"
%w: f32[2, 2] = const [1, 2, 3, 4] from "layer.w"
%b: f32[2] = const [10, 20] from "layer.b"
%codes: i8[2] = const [1, 2] from "codes"
%p: f32[2] = contract over [2] %x[r0], %w[r0, i0]
%y: f32[2] = add %p, %b
%z: f32[2] = mul %x, %x
output %y "y"
output %codes "codes_out"
output %z "z"
)";

constexpr const char* kRoll = R"(ingot-ir 1
input %0: f32[2, 14] "x"
%1: f32[2, 3] = slice %0[i0, i1 + 11]
%2: f32[2, 11] = slice %0[i0, i1]
%3: f32[2, 14] = concat %1, %2 along 1
output %3 "y"
)";

class GradCommands : public CommandLine {
 protected:
  static Outcome verify_stored(const std::string& name, const Words& more) {
    Words words = verifying(name);
    llvm::append_range(words, more);
    return ingot(words, {"CXXFLAGS=-O1 -Wall -Wextra -Wconversion -Wdouble-promotion -Werror"});
  }

  std::map<std::string, Tensor> run(const Words& grads, std::vector<NamedTensor> arrays) const {
    arrays.insert(arrays.end(), {{"x", floats({1, -1})}, {"n", Tensor(DType::I64, {})}});
    Words words = {"run", layer, "--inputs", npz("in.npz", arrays), "--outputs", folder / "out.npz"};
    for (const std::string& name : grads) words.push_back("--grad=" + name);
    const Outcome outcome = ingot(words);
    require(outcome.status == 0, outcome.errors);
    std::map<std::string, Tensor> outputs;
    for (const auto& [name, tensor] : read_npz(folder / "out.npz")) outputs[name] = tensor;
    return outputs;
  }

  const std::string layer = file("layer.ir", kLayer), roll = file("roll.ir", kRoll);
};

TEST_F(GradCommands, MatchPyTorch) {
  for (const char* name : {"mlp", "cnn", "lstm", "swin", "kinks"})
    EXPECT_THAT(verify_stored(name, {}), succeeds()) << name;
}

TEST_F(GradCommands, MatchPyTorchOnAMicrocontroller) {
  EXPECT_THAT(verify_stored("cnn", {"--target", "cortex-m4"}), succeeds());
}

TEST_F(GradCommands, RunTakesOnesWithoutAnyGradient) {
  const auto outputs = run({"x", "layer.*"}, {});
  EXPECT_EQ(outputs.at("y"), floats({8, 18}));
  EXPECT_EQ(outputs.at("grad_x"), floats({3 + 2, 7 - 2}));
  EXPECT_EQ(outputs.at("grad_layer.w"), floats({1, 1, -1, -1}).reshaped({2, 2}));
  EXPECT_EQ(outputs.at("grad_layer.b"), floats({1, 1}));
}

TEST_F(GradCommands, RunTakesGradientsAndWeightsFromTheirArrays) {
  const auto outputs =
      run({"layer.w", "x"}, {{"grad_y", floats({1, 10})}, {"layer.w", floats({0, 1, 2, 0}).reshaped({2, 2})}});
  EXPECT_EQ(outputs.at("y"), floats({8, 21}));
  EXPECT_EQ(outputs.at("grad_x"), floats({10, 2}));
  EXPECT_THAT([&] { run({"x"}, {{"grad_q", floats({1, 10})}}); },
              testing::ThrowsMessage<Error>(HasSubstr(R"(the outputs' gradients are "grad_y", "grad_z")")));
}

TEST_F(GradCommands, RollHasOneKernelThatRollsBack) {
  const llvm::json::Object report = json_from({"inspect", roll, "--grad", "x", "--json"});
  const llvm::json::Array& kernels = *report.getObject("backward")->getArray("kernels");
  ASSERT_EQ(kernels.size(), 1);
  EXPECT_EQ(kernels[0].getAsObject()->getString("kind"), "roll");
  EXPECT_THAT(ingot({"opt", roll, "--grad", "x"}), Ends(0, "roll %1 by [0, -3]"));
}

TEST_F(GradCommands, NetworksNeedNoScatter) {
  for (const char* name : {"cnn", "lstm"}) {
    const Outcome graph = ingot({"opt", stored_model(name), "--grad=x", "--grad=*"});
    EXPECT_THAT(graph, Ends(0, "contract"));
    EXPECT_THAT(graph.output, testing::Not(HasSubstr("scatter")));
  }
}

TEST_F(GradCommands, PatternsPassOverSettingsInNodes) {
  const llvm::json::Object report = json_from({"inspect", stored_model("lstm"), "--grad=*", "--json"});
  EXPECT_EQ(report.getObject("backward")->getArray("outputs")->size(), 6);
}

TEST_F(GradCommands, FrozenWeightsAreStoredOnce) {
  const std::string digits = INGOT_SOURCE_DIR "/samples/digits/model.onnx";
  ASSERT_THAT(ingot({"compile", digits, "--grad=output_weight", "-o", out}), succeeds());
  const std::string source = read_file(out + "/model.cpp");
  EXPECT_EQ(llvm::StringRef(source).count("extern const unsigned char"), 3);  // Those of the other three weights.
  EXPECT_EQ(llvm::StringRef(source).count("weights<float>("), 6);
}

TEST_F(GradCommands, TheHeadersExampleIsACompleteProgramInC) {
  ASSERT_THAT(ingot({"compile", layer, "--grad=x", "--grad=layer.b", "--profile", "-o", out}), succeeds());
  const std::string header = read_file(out + "/layer.h");
  std::string example;
  for (llvm::StringRef line : llvm::split(llvm::StringRef(header).split("in C:").second.split("#ifndef").first, '\n')) {
    if (line.consume_front("//")) example += line.str() + "\n";
  }
  const std::string program = file("main.c", cat("#include <stdalign.h>\n#include \"out/layer.h\"\nint main(void) {\n",
                                                 example, "return out_y[1] == 20 ? 0 : 2;\n}\n"));
  build_with({"c++", "-Wall", "-Werror", out + "/layer.cpp", out + "/layer_weights.cpp", "-x", "c", program, "-o",
              folder / "main"});
  EXPECT_THAT(run_process({folder / "main"}), succeeds());
}

TEST_F(GradCommands, BenchTimesBothFunctions) {
  const llvm::json::Object report = json_from({"bench", layer, "--grad=x", "--seconds", "0", "--profile", "--json"});
  const llvm::json::Object& backward = *report.getObject("backward");
  EXPECT_GT(backward.getNumber("median_us"), 0);
  for (const llvm::json::Value& kernel : *backward.getArray("kernels"))
    EXPECT_EQ(kernel.getAsObject()->getNumber("calls"), 1);
}

TEST_F(GradCommands, RefuseWhatHasNoGradient) {
  const auto with = [&](const std::string& model, const std::string& name) {
    return ingot({"inspect", model, "--grad", name});
  };
  EXPECT_THAT(with(layer, "w"), Ends(1, R"(the weights of floats are "layer.b", "layer.w")"));
  EXPECT_THAT(with(layer, "n"), Ends(1, "is i64[]; only floats have gradients"));
  EXPECT_THAT(with(layer, "codes"), Ends(1, "is i8[2]; only floats have gradients"));
  const std::string stepped = file("stepped.ir", R"(ingot-ir 1
    input %x: f32[2] "x"
    input %unused: f32[2] "unused"
    %y: f32[2] = floor %x from "Floor_1"
    output %y "y")");
  EXPECT_THAT(with(stepped, "x"), Ends(1, R"(such as `floor` in node "Floor_1")"));
  EXPECT_THAT(with(stepped, "unused"), Ends(1, "no output depends on it"));
  const std::string endless = file("endless.ir", R"(ingot-ir 1
    input %x: f32[] "x"
    input %go: bool[] "go"
    %on: bool[], %y: f32[] = loop $t to 2147483647 while (%go, %x) { |%more: bool[], %h: f32[]|
      %next: f32[] = mul %h, %h
      %again: bool[] = less %next, %h
      yield (%again, %next)
    }
    output %y "y")");
  EXPECT_THAT(with(endless, "x"), Ends(1, "--max-trips N"));
  EXPECT_THAT(ingot({"inspect", roll, "--grad=x", "--state", "x=y"}), Ends(1, "does not go through state"));
  EXPECT_THAT(ingot({"inspect", roll, "--grad=x", "--io-in-arena"}), Ends(2, "excludes"));
}

}  // namespace
}  // namespace ingot
