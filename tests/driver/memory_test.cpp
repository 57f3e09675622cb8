// --max-ram and --io-in-arena, through the real program.

#include "tests/driver/command_line.h"
#include "tests/support/samples.h"

namespace ingot {
namespace {

int64_t number(const llvm::json::Object& report, llvm::StringRef key) { return report.getInteger(key).value_or(-1); }

using Memory = CommandLine;

TEST_F(Memory, TheSmallestBudgetThatIsNamedHoldsOnTheBoard) {
  const Outcome refusal = ingot({"compile", kDigits, "-o", out, "--target", "cortex-m4", "--max-ram", "100"});
  ASSERT_THAT(refusal, Ends(1, "Alive at the peak"));
  const int64_t least = std::stoll(llvm::StringRef(refusal.errors).split("that can is ").second.str());
  const Words options = {kDigits, "--json", "--target", "cortex-m4", "--max-ram", cat(least)};
  const auto report = [&](const char* command) {
    Words words = {command};
    llvm::append_range(words, options);
    return json_from(words);
  };
  EXPECT_EQ(number(report("inspect"), "planned_ram_bytes"), least);
  EXPECT_LE(number(report("bench"), "ram_bytes"), least);
  EXPECT_THAT(ingot({"inspect", kDigits, "--max-ram", "much"}), Ends(2, "'much' is not a size"));
}

TEST_F(Memory, InputsAndOutputsInTheArenaCountOnce) {
  const std::string model = file("twice.ir", R"(ingot-ir 1
    input %x: f32[4] "x"
    %y: f32[4] = add %x, %x
    output %y "y")");
  EXPECT_EQ(number(json_from({"inspect", model, "--json"}), "planned_ram_bytes"), 32);
  EXPECT_EQ(number(json_from({"inspect", model, "--json", "--io-in-arena"}), "planned_ram_bytes"), 16);
  const llvm::json::Object cost = json_from({"bench", model, "--json", "--io-in-arena", "--target", "cortex-m4"});
  EXPECT_EQ(number(cost, "ram_bytes"), 16 + number(cost, "stack_bytes"));
  EXPECT_THAT(ingot({"verify", model, "--io-in-arena", "--inputs", npz("x.npz", {{"x", floats({1, 2, 3, 4})}}),
                     "--expected", npz("y.npz", {{"y", floats({2, 4, 6, 8})}})}),
              succeeds());
}

}  // namespace
}  // namespace ingot
