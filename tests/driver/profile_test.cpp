// The work and bytes that `inspect` and `bench --profile` give. No test looks at a time.

#include <llvm/ADT/Sequence.h>

#include "tests/driver/command_line.h"
#include "tests/support/samples.h"

namespace ingot {
namespace {

double number(const llvm::json::Object& report, llvm::StringRef key) { return report.getNumber(key).value_or(-1); }

const llvm::json::Object& first_kernel(const llvm::json::Object& report) {
  return *report.getArray("kernels")->front().getAsObject();
}

class Profile : public CommandLine {
 protected:
  llvm::json::Object inspect(const std::string& graph, const char* target = "avx512") const {
    return json_from({"inspect", file("model.ir", "ingot-ir 1\n" + graph), "--target", target, "--json"});
  }
};

TEST_F(Profile, EveryTargetCountsTheSameProducts) {
  for (const char* target : {"portable", "avx512", "cortex-m4", "cuda"}) {
    const llvm::json::Object report = json_from({"inspect", kDigits, "--target", target, "--json"});
    EXPECT_EQ(number(report, "multiply_adds"), 64 * 48 + 48 * 10) << target;
    EXPECT_EQ(number(report, "integer_multiply_adds"), 0) << target;
  }
}

TEST_F(Profile, AWordOfBytesIsFourProducts) {
  for (const char* target : {"avx512-vnni", "cortex-m4"}) {
    const llvm::json::Object report = inspect(R"(input %0: u8[32, 32] "x"
%1: i8[32, 32] = const [)" + join(llvm::seq(32 * 32), ", ", [](int k) { return cat(k % 7); }) +
                                                  R"(]
%2: i32[32, 32] = cast %0
%3: i32[32, 32] = cast %1
%4: i32[32, 32] = contract over [32] %2[i0, r0], %3[r0, i1]
output %4 "y"
)",
                                              target);
    EXPECT_EQ(number(report, "integer_multiply_adds"), 32 * 32 * 32) << target;
  }
}

TEST_F(Profile, ASliceMovesOnlyWhatItReads) {
  const llvm::json::Object report = inspect(R"(input %0: f32[100, 50] "x"
%1: f32[10, 50] = slice %0[i0 + 7, i1]
%2: f32[10, 50] = exp %1
output %2 "y"
)");
  EXPECT_EQ(number(report, "operations"), 500);
  EXPECT_EQ(number(report, "bytes_moved"), 2 * 500 * 4);
}

TEST_F(Profile, FusedAttentionCountsItsScoresOnce) {
  const llvm::json::Object report = inspect(R"(input %0: f32[1024, 32] "q"
input %1: f32[1024, 32] "k"
input %2: f32[1024, 32] "v"
%3: f32[1024, 1024] = contract over [32] %0[i0, r0], %1[i1, r0]
%4: f32[1024, 1] = reduce max over [1024] %3[i0, r0]
%5: f32[1024, 1024] = sub %3, %4
%6: f32[1024, 1024] = exp %5
%7: f32[1024, 1] = reduce add over [1024] %6[i0, r0]
%8: f32[1024, 1024] = div %6, %7
%9: f32[1024, 32] = contract over [1024] %8[i0, r0], %2[r0, i1]
output %9 "y"
)");
  ASSERT_EQ(report.getArray("kernels")->size(), 1);
  EXPECT_EQ(number(report, "multiply_adds"), 2 * 1024 * 1024 * 32);
  EXPECT_EQ(number(report, "bytes_moved"), 4 * 1024 * 32 * 4);
}

TEST_F(Profile, BenchCountsForTheSizeThatItRan) {
  const std::string model = file("rows.ir", R"(ingot-ir 1
size $n in 1..64 "rows"
input %0: f32[$n, 20] "a"
input %1: f32[20, 30] "b"
%2: f32[$n, 30] = contract over [20] %0[i0, r0], %1[r0, i1]
output %2 "y"
)");
  const std::string inputs = npz("in.npz", {{"a", Tensor(DType::F32, {3, 20})}, {"b", Tensor(DType::F32, {20, 30})}});
  const llvm::json::Object report =
      json_from({"bench", model, "--inputs", inputs, "--profile", "--seconds", "0", "--json"});
  EXPECT_EQ(number(first_kernel(report), "multiply_adds"), 3 * 20 * 30);
  EXPECT_EQ(number(first_kernel(report), "operations"), 2 * 3 * 20 * 30);
  EXPECT_EQ(number(first_kernel(report), "bytes_moved"), 4 * (3 * 20 + 20 * 30 + 3 * 30));
  EXPECT_THAT(ingot({"bench", model, "--profile", "--seconds", "0"}).output,
              testing::ContainsRegex("Operations +Bytes +Gop/s +GB/s.* 76,800 +15,200 "));
}

}  // namespace
}  // namespace ingot
