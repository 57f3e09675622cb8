// --explain and --dump-dot, and what `report` refuses. tests/report has the page itself.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include "tests/driver/command_line.h"
#include "tests/support/samples.h"

namespace ingot {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kLayers = R"(ingot-ir 1
input %x: f32[8, 8] "x"
input %w: f32[8, 8] "w"
%two: f32[] = const [2]
%four: f32[] = mul %two, %two from "square"
%unused: f32[8, 8] = exp %x from "unused"
%a: f32[8, 8] = contract over [8] %x[i0, r0], %w[r0, i1] from "first"
%b: f32[8, 8] = mul %a, %four from "scale"
%c: f32[8, 8] = contract over [8] %b[i0, r0], %w[r0, i1] from "second"
%d: f32[8, 8] = tanh %c from "shared"
%e: f32[8, 8] = exp %d from "early"
%f: f32[8, 8] = contract over [8] %e[i0, r0], %w[r0, i1] from "third"
%g: f32[8, 8] = add %f, %d from "residual"
%y: f32[8, 8] = contract over [8] %g[i0, r0], %w[r0, i1] from "last"
output %y "y"
)";

class Explain : public CommandLine {
 protected:
  static std::string story(const std::string& model, const std::string& node, const Words& more = {}) {
    Words arguments = {"inspect", model, "--explain", node};
    llvm::append_range(arguments, more);
    const Outcome outcome = ingot(arguments);
    require(outcome.status == 0, outcome.errors);
    return outcome.output;
  }

  const std::string layers = file("layers.ir", kLayers);
};

TEST_F(Explain, NamesThePassThatRemovesOrFoldsANode) {
  EXPECT_THAT(story(layers, "unused"), testing::ContainsRegex("dead-code +removed it.*It ends in no kernel"));
  EXPECT_THAT(story(layers, "square"), testing::ContainsRegex("fold-constants +computed it.*It ends in no kernel"));
}

TEST_F(Explain, SaysWhatWasFusedAndWhyNoMore) {
  EXPECT_THAT(story(layers, "first"),
              AllOf(testing::ContainsRegex("fuse-kernels +joined it with \"scale\""),
                    HasSubstr(R"(matmul("first", "scale") is not fused into matmul("second", "shared"): the reader )"
                              "uses elements more than once"),
                    HasSubstr(R"(It ends in kernel 0: matmul("first", "scale"))")));
  EXPECT_THAT(story(layers, "shared"), HasSubstr("is not fused into its readers: several kernels read its result"));
  EXPECT_THAT(story(layers, "last"), HasSubstr("is not fused: its result is an output"));
}

TEST_F(Explain, SaysWhyAResultIsOrIsNotInPlace) {
  EXPECT_THAT(story(layers, "first"), HasSubstr(R"(does not write over "x": an input survives the call)"));
  EXPECT_THAT(story(layers, "early"), HasSubstr(R"(it is still needed by matmul("third", "residual"))"));
  EXPECT_THAT(story(layers, "residual"), HasSubstr("writes over the result of "));
  EXPECT_THAT(story(layers, "last"), HasSubstr("its result is an output, in the caller's memory"));
}

TEST_F(Explain, SaysWhyAStateOrAGivenBufferIsCopied) {
  const std::string flip = file("flip.ir", R"(ingot-ir 1
input %x: f32[64] "x"
%y: f32[64] = view %x[63 - i0] from "flip"
output %y "y")");
  for (const char* flag : {"--in-place", "--state"}) {
    EXPECT_THAT(story(flip, "flip", {flag, "x=y"}),
                HasSubstr(R"(a copy to the memory of "x" follows: "flip" reads elements that it would already)"));
  }
}

TEST_F(Explain, SaysWhichPassesAreOff) {
  EXPECT_THAT(story(layers, "first", {"--disable-pass", "fuse-kernels"}),
              AllOf(HasSubstr("has turned off fuse-kernels"), Not(HasSubstr("joined"))));
  EXPECT_THAT(story(layers, "first", {"-O0"}), HasSubstr("With -O0"));
}

TEST_F(Explain, KnowsUnnamedNodesByTheirResults) {
  const std::string plain = file("plain.ir", R"(ingot-ir 1
input %0: f32[4] "x"
%1: f32[4] = exp %0
%2: f32[4] = tanh %1
output %2 "y")");
  EXPECT_THAT(story(plain, "%1"), AllOf(HasSubstr(R"("%1" (exp))"), HasSubstr(R"(joined it with "%2")")));
}

TEST_F(Explain, SuggestsTheNodeThatWasMeant) {
  EXPECT_THAT(ingot({"inspect", layers, "--explain", "resdiual"}),
              Ends(1, "there is no node 'resdiual'; did you mean 'residual'?"));
}

TEST_F(Explain, GivesJsonForBothFunctionsOfAGradient) {
  const llvm::json::Object report = json_from({"inspect", layers, "--explain", "shared", "--grad", "w", "--json"});
  std::vector<std::string> functions;
  for (const llvm::json::Value& account : *report.getArray("explanations")) {
    functions.emplace_back(account.getAsObject()->getString("function").value());
    EXPECT_FALSE(account.getAsObject()->getArray("kernels")->empty());
  }
  EXPECT_THAT(functions, testing::ElementsAre("run", "backward"));
}

TEST_F(Explain, TellsOnlyOfThePlanThatIsKept) {
  const llvm::json::Object usual = json_from({"inspect", kGestures, "--target", "cortex-m4", "--json"});
  const llvm::json::Object& kernel = *usual.getArray("kernels")->front().getAsObject();
  const std::string node = kernel.getArray("sources")->back().getAsString().value().str();
  // The least budget is met only by a later attempt.
  const std::string refusal = ingot({"inspect", kGestures, "--target", "cortex-m4", "--max-ram", "1"}).errors;
  const std::string least = llvm::StringRef(refusal).split("that can is ").second.take_while(llvm::isDigit).str();
  const std::string text = story(kGestures, node, {"--target", "cortex-m4", "--max-ram", least, "--dump-ir", out});
  ASSERT_GT(llvm::StringRef(read_file(path_in(out, ".ingot-dumps"))).count("plan-arena"), 1U);
  EXPECT_EQ(llvm::StringRef(text).count("\n  fuse-kernels "), 1U);
  EXPECT_EQ(llvm::StringRef(text).count("\n  in-place "), 1U);
}

TEST_F(Explain, LeavesTheEmittedCodeAsItIs) {
  ASSERT_THAT(ingot({"compile", layers, "-o", out}), succeeds());
  ASSERT_THAT(ingot({"compile", layers, "-o", folder / "told", "--explain", "first"}), Ends(0, "It ends in kernel 0"));
  for (const char* name : {"layers.h", "layers.cpp"})
    EXPECT_EQ(read_file(path_in(out, name)), read_file(path_in(folder / "told", name)));
}

using Dot = CommandLine;

TEST_F(Dot, IsWrittenBesideEachDumpOnRequest) {
  const std::string model = file("layers.ir", kLayers);
  ASSERT_THAT(ingot({"inspect", model, "--dump-ir", out, "--dump-dot", "--grad", "w"}), succeeds());
  const std::string listing = read_file(path_in(out, ".ingot-dumps"));
  EXPECT_EQ(2 * llvm::StringRef(listing).count(".dot\n"), llvm::StringRef(listing).count('\n'));
  EXPECT_THAT(read_file(path_in(out, "00-read.dot")),
              AllOf(HasSubstr(R"(b5 [label="contract\nf32[8, 8]\n\"first\""];)"), HasSubstr("b0 -> b5;")));
  EXPECT_TRUE(llvm::sys::fs::exists(path_in(out, "backward-00-read.dot")));
  ASSERT_THAT(ingot({"inspect", model, "--dump-ir", out}), succeeds());
  EXPECT_FALSE(llvm::sys::fs::exists(path_in(out, "00-read.dot")));
  EXPECT_THAT(ingot({"inspect", model, "--dump-dot"}), Ends(2, "--dump-dot requires --dump-ir"));
}

using Report = CommandLine;

TEST_F(Report, AloneNeedsGraphviz) {
  const Words bare = {"PATH=" + folder.path()};
  EXPECT_THAT(ingot({"report", kDigits, "-o", out}, bare), Ends(1, "apt install graphviz"));
  EXPECT_THAT(ingot({"compile", kDigits, "-o", out, "--dump-ir", folder / "dumps", "--dump-dot"}, bare), succeeds());
}

TEST_F(Report, RefusesWhatItCannotDo) {
  EXPECT_THAT(ingot({"report", kDigits, "-o", out, "--profile", "--target", "cuda"}), Ends(2, "--target cuda"));
  EXPECT_THAT(ingot({"report", kDigits, "-o", out, "--seconds", "2"}), Ends(2, "--seconds requires --profile"));
  EXPECT_THAT(ingot({"report", kDigits, "-o", folder.path()}), Ends(1, "Is a directory"));
}

}  // namespace
}  // namespace ingot
