// Every command, through the real program.

#include <filesystem>

#include "passes/pipeline.h"
#include "tests/driver/command_line.h"
#include "tests/support/samples.h"

namespace ingot {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kRoll = R"(ingot-ir 1
input %0: f32[4] "in=/a:0"
%1: f32[1] = slice %0[3] from "tail"
%2: f32[3] = slice %0[i0] from "head"
%3: f32[4] = concat %1, %2 along 0 from "join\FF"
output %3 "/out=b:0"
)";

constexpr const char* kLookUp = R"(ingot-ir 1
input %0: f32[3] "table"
input %1: i64[2] "indices"
%2: f32[2] = gather over [3] %0[g0], %1
%3: f32[3] = add %0, %0
output %2 "picked"
output %3 "doubled"
)";

/// File names with their contents.
std::map<std::string, std::string> files_in(const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    files[entry.path().filename()] = entry.is_directory() ? "" : read_file(entry.path());
  }
  return files;
}

class Commands : public CommandLine {
 protected:
  const std::string roll = file("a roll's $text.ir", kRoll);
  const std::string roll_inputs = npz("roll.npz", {{"in=/a:0", floats({1, 2, 3, 4})}});
  const std::string look_up = file("look_up.ir", kLookUp);
};

TEST_F(Commands, InspectShowsLabels) {
  const std::string model = file("labels.ir", R"(ingot-ir 1
    input %0: i64[2] "x"
    output %0 "kind" labels ["cat", "dog"]
    output %0 "votes" columns ["1", "5"])");
  EXPECT_THAT(ingot({"inspect", model}), Ends(0, R"(positions in the labels "cat", "dog")"));
  const llvm::json::Object report = json_from({"inspect", model, "--json"});
  EXPECT_EQ(*report.getArray("outputs")->back().getAsObject()->getArray("columns"), (llvm::json::Array{"1", "5"}));
}

TEST_F(Commands, HelpAndVersionGoToStandardOutput) {
  EXPECT_EQ(ingot({"--version"}).output, "ingot " INGOT_VERSION "\n");
  for (const char* command : {"compile", "inspect", "run", "verify", "bench", "opt"}) {
    EXPECT_THAT(ingot({"--help"}).output, HasSubstr(cat("  ", command, " ")));
    const Outcome help = ingot({command, "--help"});
    EXPECT_THAT(help, succeeds());
    EXPECT_THAT(help.output, HasSubstr(cat("  ingot ", command, " ")));
    EXPECT_THAT(help.output, HasSubstr(optional_passes().back().summary));
    EXPECT_EQ(ingot({"help", command}).output, help.output);
  }
  EXPECT_EQ(ingot({"help"}).output, ingot({"--help"}).output);
}

TEST_F(Commands, WrongUsageGivesStatusTwo) {
  const std::pair<Words, std::string> cases[] = {
      {{}, "Usage"},
      {{"translate"}, "translate"},
      {{"inspect"}, "MODEL"},
      {{"inspect", roll, "second.onnx"}, "second.onnx"},
      {{"inspect", roll, "--colour"}, "--colour"},
      {{"inspect", roll, "--target", "z80"}, "portable"},
      {{"inspect", roll, "--dim", "n"}, "--dim"},
      {{"inspect", roll, "--dim", "n=-1"}, "'-1' is not a size"},
      {{"inspect", roll, "--dim", "n=8..1"}, "must end above its start"},
      {{"inspect", roll, "--dim", "n=1..8", "--dim", "n=2"}, "is given two values"},
      {{"inspect", roll, "--dim", "n=1", "--dim", "n=2"}, "two values"},
      {{"inspect", roll, "--shape", "x=1,3"}, "1x3"},
      {{"inspect", roll, "--shape", "x=1x"}, "not a size"},
      {{"inspect", roll, "--in-place", "x"}, "--in-place"},
      {{"inspect", roll, "--disable-pass", "magic"}, optional_passes().front().name},
      {{"inspect", roll, "-O9"}, "level"},
      {{"compile", roll}, "--output"},
      {{"compile", roll, "-o", out, "--name", "../up"}, "--name"},
      {{"run", roll, "--inputs", roll_inputs}, "--outputs"},
      {{"verify", roll, "--expected", roll_inputs}, "--expected needs --inputs"},
      {{"verify", data_file("test_add"), "--tolerance", "nan"}, "--tolerance"},
      {{"opt", roll, "--pass", "magic"}, "no pass 'magic'"},
  };
  for (const auto& [arguments, complaint] : cases) {
    const Outcome outcome = ingot(arguments);
    EXPECT_THAT(outcome, Ends(2, complaint)) << join(arguments, " ");
    EXPECT_EQ(outcome.output, "");
  }
}

TEST_F(Commands, BadFilesGiveStatusOneAndAreNamed) {
  for (const std::string& model : {folder / "missing.onnx", file("empty.onnx", ""), file("letter.onnx", "Dear all,"),
                                   file("cut.onnx", read_file(kDigits).substr(0, 5000))}) {
    EXPECT_THAT(ingot({"compile", model, "-o", out}), Ends(1, model));
  }
  EXPECT_THAT(ingot({"run", roll, "--inputs", roll, "--outputs", out}), Ends(1, "not an .npz file"));
  EXPECT_THAT(ingot({"compile", roll, "-o", roll_inputs}), Ends(1, roll_inputs));
  EXPECT_FALSE(std::filesystem::exists(out));
}

TEST_F(Commands, CompileWritesTheSameFilesEveryTime) {
  const std::string model = data_file("test_add/model.onnx");
  ASSERT_THAT(ingot({"compile", "--dim", "n=3", model, "-o", out, "--target", "portable"}), Ends(0, "model.h"));
  ASSERT_THAT(ingot({"compile", model, "--target=portable", "--dim=n=3", "-o", folder / "a/b"}), succeeds());
  EXPECT_EQ(files_in(out), files_in(folder / "a/b"));
  EXPECT_THAT(files_in(out).at("model.h"), HasSubstr("--target portable --dim n=3"));
}

TEST_F(Commands, FailedCompileLeavesEarlierOutput) {
  ASSERT_THAT(ingot({"compile", kDigits, "-o", out, "--name", "net"}), succeeds());
  std::filesystem::remove(path_in(out, "net_weights.cpp"));
  make_folder(path_in(out, "net_weights.cpp"));
  const auto before = files_in(out);
  EXPECT_THAT(ingot({"compile", data_file("test_add/model.onnx"), "-o", out, "--name", "net"}), Ends(1, "--dim"));
  EXPECT_THAT(ingot({"compile", roll, "-o", out, "--name", "net"}), Ends(1, "net_weights.cpp"));
  EXPECT_EQ(files_in(out), before);
}

TEST_F(Commands, DumpsReplaceOnlyEarlierDumps) {
  ASSERT_THAT(ingot({"inspect", roll, "--dump-ir", out}), succeeds());
  ASSERT_THAT(ingot({"inspect", roll, "--dump-ir", folder / "fresh", "-O0"}), succeeds());
  for (const std::string& dumps : {out, folder / "fresh"}) write_file(path_in(dumps, "01-my-notes.txt"), "mine");
  ASSERT_GT(files_in(out).size(), files_in(folder / "fresh").size());
  ASSERT_THAT(ingot({"inspect", roll, "--dump-ir", out, "-O0"}), succeeds());
  EXPECT_EQ(files_in(out), files_in(folder / "fresh"));
}

TEST_F(Commands, InspectGivesMemoryAndKernels) {
  const llvm::json::Object report = json_from({"inspect", kDigits, "--json"});
  EXPECT_GE(report.getInteger("arena_bytes").value(), report.getInteger("arena_lower_bound_bytes").value());
  EXPECT_GE(report.getInteger("weight_bytes").value(), 4 * (64 * 48 + 48 * 10));
  EXPECT_EQ(report.getInteger("state_bytes"), 0);
  const auto is_matmul = [](const llvm::json::Value& kernel) {
    return kernel.getAsObject()->getString("kind") == "matmul";
  };
  EXPECT_EQ(llvm::count_if(*report.getArray("kernels"), is_matmul), 2);
  EXPECT_THAT(ingot({"inspect", kDigits}).output, HasSubstr("\"probabilities\": f32[1, 10]"));
}

TEST_F(Commands, InspectShowsARollInPlaceUnderAnyNames) {
  const llvm::json::Object report = json_from({"inspect", roll, "--json", "--in-place", "in=/a:0=/out=b:0"});
  ASSERT_EQ(report.getArray("kernels")->size(), 1U);
  const llvm::json::Object& kernel = *report.getArray("kernels")->front().getAsObject();
  EXPECT_EQ(kernel.getString("kind"), "roll");
  EXPECT_EQ(kernel.getBoolean("in_place"), true);
  EXPECT_TRUE(llvm::is_contained(*kernel.getArray("sources"), llvm::json::Value("join\uFFFD")));
  EXPECT_THAT(ingot({"inspect", roll, "--in-place", "x=y"}), Ends(1, "the inputs are \"in=/a:0\""));
}

TEST_F(Commands, RunLeavesASizeToRunTimeWithinItsBound) {
  const std::string model = data_file("test_add/model.onnx");
  EXPECT_THAT(ingot({"verify", data_file("test_add"), "--dim", "n=1..8"}), succeeds());
  EXPECT_THAT(ingot({"verify", data_file("test_add"), "--dim", "n=7..8"}), Ends(1, ", outside 7..8"));
  EXPECT_THAT(ingot({"bench", model, "--dim", "n=1..8", "--seconds", "0"}), succeeds());
  const llvm::json::Object report = json_from({"inspect", model, "--dim", "n=1..8", "--json"});
  const llvm::json::Object& output = *report.getArray("outputs")->front().getAsObject();
  EXPECT_EQ(output.getArray("shape")->front().getAsString(), "n");
  EXPECT_EQ(output.getArray("max_shape")->front().getAsInteger(), 8);
  EXPECT_EQ(report.getArray("sizes")->front().getAsObject()->getInteger("min"), 1);
}

TEST_F(Commands, RunGivesAnOutputTheLengthThatTheCallReports) {
  const std::string model = file("head.ir", R"(ingot-ir 1
size $n in 1..8 "n"
input %0: f32[$n] "x"
%1: i64[$n] = cast %0
%2: i64[] = view %1[0]
symbol $kept in 0..8 = %2
%3: f32[min($kept, $n)] = view %0[i0]
output %3 "head"
)");
  write_npz(folder / "in.npz", {{"x", floats({2, 7, 9})}});
  ASSERT_THAT(ingot({"run", model, "--inputs", folder / "in.npz", "--outputs", out}), succeeds());
  EXPECT_EQ(read_npz(out).at(0).tensor, floats({2, 7}));
}

// Two negative sizes would multiply to a count of elements that the input does not have.
TEST_F(Commands, RunReportsASizeThatWouldBeNegative) {
  const std::string model = file("inner.ir", R"(ingot-ir 1
size $n in 0..4 "n"
input %0: f32[$n, $n] "x"
%1: f32[$n - 2, $n - 2] = view %0[i0 + 1, i1 + 1]
%2: f32[] = reduce add over [$n - 2, $n - 2] %1[r0, r1]
output %2 "sum"
)");
  const auto run = [&](const Tensor& x) {
    return ingot({"run", model, "--inputs", npz("in.npz", {{"x", x}}), "--outputs", out});
  };
  EXPECT_THAT(run(Tensor(DType::F32, {1, 1})), Ends(1, "size"));
  ASSERT_THAT(run(tensor_of<float>(DType::F32, {3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9})), succeeds());
  EXPECT_EQ(read_npz(out).at(0).tensor, Tensor::scalar(DType::F32, 5));
}

TEST_F(Commands, RunGivesOneAnswerUnderAnyOptionsAndCleansUp) {
  const std::string scratch = folder / "scratch";
  make_folder(scratch);
  for (const char* option : {"-O0", "--target=portable", "--target=avx512", "--in-place=in=/a:0=/out=b:0"}) {
    ASSERT_THAT(ingot({"run", roll, option, "--inputs", roll_inputs, "--outputs", out}, {"TMPDIR=" + scratch}),
                succeeds());
    const std::vector<NamedTensor> outputs = read_npz(out);
    ASSERT_THAT(names_of(outputs), ElementsAre("/out=b:0"));
    EXPECT_EQ(outputs[0].tensor, floats({4, 1, 2, 3})) << option;
    std::filesystem::remove(out);
  }
  EXPECT_TRUE(files_in(scratch).empty());
}

TEST_F(Commands, RunMatchesByPositionAndKeepsTheOrderOfOutputs) {
  const std::string inputs = npz("in.npz", {{"arr_1", Tensor::of_ints({2, 0})}, {"arr_0", floats({5, 6, 7})}});
  ASSERT_THAT(ingot({"run", look_up, "--inputs", inputs, "--outputs", out}, {"CXXFLAGS=-g -fsanitize=address"}),
              succeeds());
  const std::vector<NamedTensor> outputs = read_npz(out);
  ASSERT_THAT(names_of(outputs), ElementsAre("picked", "doubled"));
  EXPECT_EQ(outputs[0].tensor, floats({7, 5}));
  EXPECT_EQ(outputs[1].tensor, floats({10, 12, 14}));
}

TEST_F(Commands, RunTakesConstantsAndNotesWhatItBinds) {
  const std::string inputs = npz("in.npz", {{"x", tensor_of<float>(DType::F32, {1, 2}, {1, 2})}});
  const Outcome outcome =
      ingot({"run", data_file("test_add/model.onnx"), "--const", "offset=5,7", "--inputs", inputs, "--outputs", out});
  ASSERT_THAT(outcome, Ends(0, "note: "));
  EXPECT_EQ(outcome.output, "");
  EXPECT_EQ(read_npz(out).at(0).tensor, tensor_of<float>(DType::F32, {1, 2}, {6, 9}));
}

TEST_F(Commands, RunReportsAnErrorStatus) {
  const std::string inputs = npz("in.npz", {{"table", floats({5, 6, 7})}, {"indices", Tensor::of_ints({0, 3})}});
  EXPECT_THAT(ingot({"run", look_up, "--inputs", inputs, "--outputs", out}), Ends(1, "an index is out of range"));
  EXPECT_FALSE(std::filesystem::exists(out));
}

TEST_F(Commands, RunUsesTheUsersCompilerAndFlags) {
  const Words run = {"run", roll, "--inputs", roll_inputs, "--outputs", out};
  EXPECT_THAT(ingot(run, {"CXX=absent-compiler"}), Ends(1, "cannot find the C++ compiler 'absent-compiler'"));
  EXPECT_THAT(ingot(run, {"CXXFLAGS=-include 'absent header.h'"}), Ends(1, "absent header.h"));
}

TEST_F(Commands, VerifyComparesWithinTheTolerance) {
  const std::string expected = npz("expected.npz", {{"arr_0", floats({4, 1, 2.25, 3})}});
  Words verify = {"verify", roll, "--inputs", roll_inputs, "--expected", expected};
  EXPECT_THAT(ingot(verify), Ends(1, "worst at [2]: got 2"));
  verify.emplace_back("--tolerance=0.1");
  EXPECT_THAT(ingot(verify), Ends(0, "ok "));
}

TEST_F(Commands, VerifyNeedsExactlyTheModelsOutputs) {
  const auto verify = [&](const std::vector<NamedTensor>& expected) {
    return ingot({"verify", roll, "--inputs", roll_inputs, "--expected", npz("expected.npz", expected)});
  };
  EXPECT_THAT(verify({{"y", floats({4, 1, 2, 3})}}), Ends(1, "no array for output '/out=b:0'"));
  EXPECT_THAT(verify({{"arr_0", floats({4, 1, 2, 3})}, {"arr_1", floats({})}}), Ends(1, "more arrays"));
}

TEST_F(Commands, VerifyTakesOnnxTestData) {
  const std::string model = data_file("test_add/model.onnx");
  EXPECT_THAT(ingot({"verify", data_file("test_add")}), Ends(0, "test_data_set_1:\nok "));
  EXPECT_THAT(ingot({"verify", model, folder.path()}), Ends(1, "not ONNX test data"));

  std::filesystem::copy(data_file("test_add/test_data_set_1"), out);
  write_file(path_in(out, "output_0.pb"), read_file(path_in(out, "input_0.pb")));
  EXPECT_THAT(ingot({"verify", model, "--expected", out}), Ends(1, "6 of 6 differ"));
}

TEST_F(Commands, BenchMakesUpValidInputs) {
  const llvm::json::Object report = json_from({"bench", look_up, "--seconds", "0.01", "--json"});
  EXPECT_GT(report.getNumber("median_us").value(), 0);
  EXPECT_GE(report.getNumber("p99_us").value(), report.getNumber("median_us").value());
  EXPECT_THAT(ingot({"bench", roll, "--seconds", "0", "--inputs", roll_inputs}), Ends(0, "median "));
}

TEST_F(Commands, OptRunsOnlyTheNamedPasses) {
  EXPECT_THAT(ingot({"opt", roll}), Ends(0, "= concat"));
  const Outcome fused = ingot({"opt", roll, "--pass", "fuse-roll"});
  EXPECT_THAT(fused, Ends(0, "= roll %0 by [1]"));
  EXPECT_THAT(fused.output, Not(HasSubstr("= concat")));
}

}  // namespace
}  // namespace ingot
