// Checks without answers, the user's toolchain, progress and suggestions, through the real program.
#include <llvm/Support/FileSystem.h>

#include <cmath>

#include "tests/driver/command_line.h"
#include "tests/support/samples.h"

namespace ingot {
namespace {

using testing::HasSubstr;
using testing::Not;

class Debugging : public CommandLine {
 protected:
  std::string script(const std::string& name, const std::string& text) const {
    const std::string path = file(name, "#!/bin/sh\n" + text);
    EXPECT_FALSE(llvm::sys::fs::setPermissions(path, llvm::sys::fs::owner_all));
    return path;
  }

  /// It edits the model's source, as a compiler with a bug might have understood it.
  std::string faulty_compiler(const std::string& edit, const char* real = "c++") const {
    return script("my c++", cat("for word; do case $word in */model.cpp) sed -i '", edit, "' \"$word\";; esac; done\n",
                                "exec ", real, " \"$@\" -O0\n"));
  }

  const std::string doubling = file("doubling.ir", R"(ingot-ir 1
    input %x: f32[2] "x"
    %y: f32[2] = add %x, %x from "twice"
    output %y "y")");
};

TEST_F(Debugging, NamesTheOnnxTensorThatTheUsersCompilerGetsWrong) {
  const Outcome outcome =
      ingot({"verify", kDigits, "--target", "portable", "--cxx", faulty_compiler("s/0[.]0625f/0.125f/")});
  EXPECT_THAT(outcome, Ends(1, "MISMATCH \"probabilities\""));
  EXPECT_THAT(outcome, Ends(1, "First tensor that diverges: \"ink\", from node \"normalize\" (Div)"));
  EXPECT_THAT(outcome, Ends(1, "the inputs are made up"));
}

TEST_F(Debugging, NamesTheTfliteTensorOnABoard) {
  const std::string compiler = faulty_compiler("/^INGOT_KERNEL.*_dense_matmul(/s/{$/{ return;/", "arm-none-eabi-gcc");
  EXPECT_THAT(ingot({"verify", kGestures, "--target", "cortex-m4", "--cxx", compiler}),
              Ends(1, "diverges: \"functional_1/sequential/dense/MatMul;"));
}

TEST_F(Debugging, HoldsTheUsersCppToTheGraphThatItStandsInFor) {
  const std::string ops =
      file("relu.cpp", "#include <ingot/op.h>\nINGOT_OP(\"Relu\")\nfloat relu(float x) { return x; }");
  EXPECT_THAT(ingot({"verify", kDigits, "--ops", ops, "--target", "portable", "--cxxflags=-O0"}),
              Ends(1, "from node \"relu\" (Relu)"));
  const std::string only_cpp = file("snake.ir", R"(ingot-ir 1
    input %x: f32[2] "x"
    %y: f32[2] = extern "Snake" (%x)
    output %y "y")");
  EXPECT_THAT(ingot({"verify", only_cpp, "--ops", INGOT_SOURCE_DIR "/samples/custom/snake.cpp"}),
              Ends(1, "the evaluator cannot run Snake, which is only C++"));
}

TEST_F(Debugging, ChecksTheBackwardFunctionToo) {
  EXPECT_THAT(ingot({"verify", doubling, "--grad", "x", "--target", "portable"}), Ends(0, "ok       \"grad_x\""));
}

TEST_F(Debugging, BisectTellsWrongAnswersFromWrongCode) {
  EXPECT_THAT(ingot({"verify", doubling, "--target", "portable", "--inputs", npz("x.npz", {{"x", floats({1, 2})}}),
                     "--expected", npz("y.npz", {{"y", floats({2, 5})}}), "--bisect"}),
              Ends(1, "the expected outputs differ from the model as Ingot reads it"));
}

TEST_F(Debugging, NamesAreShownInTheirOwnScriptIfTheyArePrintable) {
  const std::string model = file("names.ir", R"(ingot-ir 1
    input %x: f32[2] "x"
    %y: f32[2] = add %x, %x from "\E5\B1\82", "\FF\C3", "\E2\80\AE", "\5CC3\5CA9"
    output %y "y")");
  const char* shown = R"("层", "\FF\C3", "\E2\80\AE", "\5CC3\5CA9")";
  EXPECT_THAT(ingot({"inspect", model}), Ends(0, shown));
  EXPECT_THAT(ingot({"inspect", model, "--explain", "层"}), Ends(0, R"(map("层", ..., "\5CC3\5CA9"))"));
}

TEST_F(Debugging, AnOutputDoesNotReplaceTheModel) {
  EXPECT_THAT(ingot({"report", doubling, "-o", doubling}), Ends(1, "is the model itself"));
  EXPECT_THAT(ingot({"run", doubling, "--inputs", npz("x.npz", {{"x", floats({1, 2})}}), "--outputs", doubling}),
              Ends(1, "is the model itself"));
}

TEST_F(Debugging, SaysWhenThereIsOnlyNanToCompare) {
  EXPECT_THAT(ingot({"verify", doubling, "--target", "portable", "--cxxflags=-O0", "--inputs",
                     npz("x.npz", {{"x", floats({NAN, NAN})}})}),
              Ends(0, "output 'y' is all NaN"));
}

TEST_F(Debugging, ACrashIsAMismatch) {
  EXPECT_THAT(ingot({"verify", doubling, "--target", "portable", "--cxx",
                     faulty_compiler("s/return MODEL_OK/__builtin_trap()/")}),
              Ends(1, "MISMATCH: the evaluator has an answer, but the model failed"));
}

TEST_F(Debugging, EachCommandBuildsWithTheUsersToolchain) {
  const std::string compiler = script("a compiler", "printf '<%s>' \"$@\" >&2; exit 1");
  const std::string inputs = npz("x.npz", {{"x", floats({1, 2})}});
  for (Words words : {Words{"run", "--inputs", inputs, "--outputs", out}, Words{"verify"}, Words{"bench"}}) {
    llvm::append_range(words, Words{doubling, "--cxx", compiler, "--cxxflags", "-O3 '-DA=b c'", "--cxxflags=-g"});
    EXPECT_THAT(ingot(words, {"CXX=absent", "CXXFLAGS=-Os"}), Ends(1, "<-Os><-O3><-DA=b c><-g>"));
  }
  EXPECT_THAT(ingot({"verify", doubling, "--cxx", folder / "absent"}), Ends(1, "absent' that --cxx names"));
}

TEST_F(Debugging, ProgressIsOnlyForATerminal) {
  const std::string slow = script("slow", "sleep 1.5; echo broken >&2; exit 1");
  const auto on_terminal = [&](const std::string& kind) {
    return run_process({"env", "TERM=" + kind, cat("PROGRAM=", INGOT_PROGRAM), "MODEL=" + doubling, "CXX=" + slow,
                        "script", "-qc", R"("$PROGRAM" bench "$MODEL")", "/dev/null"})
        .output;
  };
  const std::string shown = on_terminal("xterm");
  EXPECT_THAT(shown, HasSubstr(" s] building with slow\r\x1b[Kingot: error:"));
  EXPECT_THAT(on_terminal("dumb"), Not(HasSubstr("building with")));
  EXPECT_THAT(ingot({"bench", doubling, "--cxx", slow}).errors, testing::StartsWith("ingot: error:"));
}

TEST_F(Debugging, SuggestsWhatWasMeant) {
  const std::string add = data_file("test_add/model.onnx");
  const std::vector<std::pair<Words, std::string>> slips = {
      {{"verfy", add}, "verify"},
      {{"run", add, "--input", "in.npz"}, "--inputs"},
      {{"inspect", add, "--target", "cortex_m4"}, "cortex-m4"},
      {{"inspect", add, "--precision", "fp16"}, "f16"},
      {{"inspect", add, "--disable-pass", "fuse-kernel"}, "fuse-kernels"},
      {{"opt", add, "--pass", "deadcode"}, "dead-code"},
      {{"inspect", add, "--dim", "N=1"}, "n"},
      {{"inspect", add, "--stream", "N=1"}, "n"},
      {{"inspect", add, "--shape", "ofset=2"}, "offset"},
      {{"inspect", add, "--const", "offest=1"}, "offset"},
      {{"inspect", add, "--dim", "n=1", "--grad", "offsets"}, "offset"},
      {{"inspect", add, "--dim", "n=1", "--state", "X=y"}, "x"},
      {{"inspect", add, "--dim", "n=1", "--state", "x=Y"}, "y"},
      {{"inspect", add, "--dim", "n=1", "--in-place", "x=Y"}, "y"},
      {{"bench", add, "--inputs", npz("in.npz", {{"Offset", floats({1, 2})}})}, "offset"}};
  for (const auto& [words, meant] : slips)
    EXPECT_THAT(ingot(words).errors, HasSubstr(cat("did you mean '", meant, "'?"))) << join(words, " ");
  EXPECT_THAT(ingot({"compile", add, "-o", out, "--expected", "x"}), Ends(2, "it goes with verify"));
}

}  // namespace
}  // namespace ingot
