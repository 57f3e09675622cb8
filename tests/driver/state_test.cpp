// --state and --steps, through the real program.

#include "tests/driver/command_line.h"

namespace ingot {
namespace {

// A sum of the last four samples, and a running total of those.
constexpr const char* kSums = R"(ingot-ir 1
input %x: f32[1] "x"
input %old: f32[3] "history_in"
input %total: f32[1] "total=in"
%all: f32[4] = concat %old, %x along 0 from "join"
%sum: f32[1] = reduce add over [4] %all[r0]
%next: f32[3] = slice %all[i0 + 1] from "shift"
%more: f32[1] = add %total, %sum
output %sum "sum"
output %more "total=out"
output %next "history_out"
)";

constexpr const char* kCache = R"(ingot-ir 1
size $n in 0..3 "n"
input %x: f32[1] "x"
input %past: f32[$n] "past"
%present: f32[$n + 1] = concat %past, %x along 0
%y: f32[] = reduce add over [$n + 1] %present[r0]
output %y "y"
output %present "present"
)";

class StateCommands : public CommandLine {
 protected:
  static Tensor steps(const std::vector<float>& values) { return floats(values).reshaped({std::ssize(values), 1}); }

  const std::string sums = file("sums.ir", kSums), cache = file("cache.ir", kCache);
};

TEST_F(StateCommands, StepsCarryTheState) {
  const std::string inputs = npz("in.npz", {{"arr_0", steps({1, 2, 4, 8, 16})}});
  const std::string expected = npz("out.npz", {{"sum", steps({1, 3, 7, 15, 30})}});
  const Words common = {sums,       "--state", "history_in=history_out", "--state", "total=in=total=out", "--steps",
                        "--inputs", inputs};
  const auto with = [&](Words words) {
    words.insert(words.begin() + 1, common.begin(), common.end());
    return ingot(words);
  };
  EXPECT_THAT(with({"verify", "--expected", expected}), succeeds());
  EXPECT_THAT(with({"bench", "--seconds", "0"}), Ends(0, "median"));
}

TEST_F(StateCommands, InspectSuggestsPairsAndTellsHowEachIsUpdated) {
  EXPECT_THAT(ingot({"inspect", sums}), Ends(0, "  --state history_in=history_out\n  --state total=in=total=out\n"));
  EXPECT_THAT(ingot({"inspect", cache}), Ends(0, "--state past=present  # A cache"));
  const llvm::json::Object report = json_from({"inspect", sums, "--state", "history_in=history_out", "--json"});
  const llvm::json::Object& state = *report.getArray("state")->front().getAsObject();
  EXPECT_EQ(state.getString("name"), "history_in");
  EXPECT_EQ(state.getArray("parts")->front().getAsObject()->getString("update"), "ring");
  EXPECT_GT(report.getInteger("state_bytes"), 12);
  EXPECT_EQ(report.getArray("inputs")->size(), 2U);

  const std::string reverses = file("reverses.ir", R"(ingot-ir 1
    input %old: f32[99] "old"
    %back: f32[99] = slice %old[98 - i0]
    %next: f32[99] = exp %back from "flip"
    %y: f32[] = reduce add over [99] %next[r0]
    output %y "y"
    output %next "next")");
  EXPECT_THAT(ingot({"inspect", reverses, "--state", "old=next"}),
              Ends(0, R"(copied, because "flip" reads elements that it would already have replaced)"));
}

TEST_F(StateCommands, BadPairsAreRefused) {
  const std::pair<Words, std::string> cases[] = {
      {{"--state", "nothing=sum"}, "names no input; the model has 'history_in', 'total=in', 'x'"},
      {{"--state", "x=nothing"}, "names no output"},
      {{"--state", "x=history_out"},
       "'x' is f32[1], but its next value 'history_out', from the node 'shift', is f32[3]"},
      {{"--state", "x=sum", "--state", "total=in=sum"}, "'sum' is in two pairs"},
      {{"--state", "x=sum", "--state", "x=total=out"}, "names 'x' twice"},
      {{"--state", "x=sum", "--const", "x=1"}, "both --state and --const"},
      {{"--state", "x=sum", "--in-place", "x=sum"}, "there is no input 'x'"}};
  for (auto [words, complaint] : cases) {
    words.insert(words.begin(), {"inspect", sums});
    EXPECT_THAT(ingot(words), Ends(1, complaint));
  }
}

TEST_F(StateCommands, ARunTimeBatchIsRefused) {
  const std::string model = file("batch.ir", R"(ingot-ir 1
    size $b in 1..4 "batch"
    input %old: f32[$b, 2] "old"
    %next: f32[$b, 2] = exp %old
    output %next "next")");
  EXPECT_THAT(ingot({"inspect", model, "--state", "old=next"}), Ends(1, "fix it with --dim batch=N"));
}

TEST_F(StateCommands, BadArraysAreRefused) {
  const auto run = [&](const std::vector<NamedTensor>& arrays) {
    return ingot({"run", sums, "--state", "history_in=history_out", "--steps", "--inputs", npz("in.npz", arrays),
                  "--outputs", file("out.npz", "")});
  };
  EXPECT_THAT(run({{"x", steps({1, 2})}, {"total=in", steps({1})}}), Ends(1, "need the same first axis"));
  EXPECT_THAT(run({{"x", steps({})}, {"total=in", steps({})}}), Ends(1, "at least one step"));
  EXPECT_THAT(run({{"x", steps({1})}, {"total=in", steps({1})}, {"history_in", steps({1})}}), Ends(1, "that is state"));
}

TEST_F(StateCommands, ACacheFillsUp) {
  const std::string inputs = npz("in.npz", {{"x", steps({1, 2, 4, 8})}});
  EXPECT_THAT(
      ingot({"run", cache, "--state", "past=present", "--steps", "--inputs", inputs, "--outputs", file("out.npz", "")}),
      Ends(1, "at step 3, the cache is full"));
  EXPECT_THAT(ingot({"bench", cache, "--state", "past=present", "--seconds", "0.01"}), Ends(0, "median"));
}

}  // namespace
}  // namespace ingot
