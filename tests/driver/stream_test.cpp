// --stream, through the real program.
#include "tests/driver/command_line.h"

namespace ingot {
namespace {

using testing::HasSubstr;

// Adds the next sample to each, twice over, with a zero after the last.
constexpr const char* kSums = R"(ingot-ir 1
size $T in 2..100 "T"
input %0: f32[$T] "x"
%1: f32[$T] = reduce add over [2] %0[i0 + r0 if $T - i0 - r0 - 1 >= 0] from "first"
%2: f32[$T] = reduce add over [2] %1[i0 + r0 if $T - i0 - r0 - 1 >= 0] from "second"
output %2 "y"
)";

class Streaming : public CommandLine {
 protected:
  const std::string model = file("sums.ir", kSums);
};

TEST_F(Streaming, TheHeaderAndTheReportStateTheDelay) {
  EXPECT_THAT(ingot({"compile", model, "-o", out, "--stream", "T=3"}), succeeds());
  const std::string header = read_file(path_in(out, "sums.h"));
  for (const char* text : {"--stream T=3", "#define SUMS_IN_X_HOP 3", "#define SUMS_OUT_Y_DELAY 2", "Its delay is 2"})
    EXPECT_THAT(header, HasSubstr(text));
  EXPECT_THAT(ingot({"inspect", model, "--stream", "T=3"}), Ends(0, "f32[3], streamed along axis 0 with a delay of 2"));
  const llvm::json::Object report = json_from({"inspect", model, "--stream", "T=3", "--json"});
  EXPECT_EQ(report.getArray("outputs")->front().getAsObject()->getInteger("delay"), 2);
}

TEST_F(Streaming, StepsIncludeTheDelay) {
  const std::string inputs = npz("in.npz", {{"x", floats({1, 2, 3, 4, 5, 6}).reshaped({2, 3})}});
  EXPECT_THAT(ingot({"run", model, "--stream", "T=3", "--steps", "--inputs", inputs, "--outputs", out}), succeeds());
  EXPECT_EQ(read_npz(out).at(0).tensor, floats({1, 4, 8, 12, 16, 20}).reshaped({2, 3}));
}

TEST_F(Streaming, AWholeSignalComesBackWithoutIt) {
  const std::string inputs = npz("in.npz", {{"x", floats({1, 2, 3, 4, 5})}});
  EXPECT_THAT(ingot({"run", model, "--stream", "T=3", "--inputs", inputs, "--outputs", out}),
              Ends(0, "the last 2 of the 5 positions"));
  EXPECT_EQ(read_npz(out).at(0).tensor, floats({8, 12, 16, 14, 5}));
  const auto verify = [&](const std::vector<float>& answer) {
    return ingot(
        {"verify", model, "--stream", "T=3", "--inputs", inputs, "--expected", npz("y.npz", {{"y", floats(answer)}})});
  };
  EXPECT_THAT(verify({8, 12, 16, 0, 0}), succeeds());
  EXPECT_THAT(verify({8, 12, 17, 14, 5}), Ends(1, "MISMATCH"));
}

TEST_F(Streaming, BadFlagsAreRefused) {
  EXPECT_THAT(ingot({"inspect", model, "--stream", "T=0"}), Ends(2, "a hop is at least 1"));
  EXPECT_THAT(ingot({"inspect", model, "--stream", "T"}), Ends(2, "--stream"));
  EXPECT_THAT(ingot({"inspect", model, "--stream", "time=4"}), Ends(1, "the model has 'T'"));
}

}  // namespace
}  // namespace ingot
