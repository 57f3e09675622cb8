// A list of targets, through the real program.
#include <llvm/Support/FileSystem.h>

#include <regex>

#include "tests/driver/command_line.h"

namespace ingot {
namespace {

// A causal convolution over a history, whose layout each target would choose for itself. All its numbers are whole.
constexpr const char* kFilter = R"(ingot-ir 1
input %x: f32[8, 4] "x"
input %old: f32[8, 28] "history_in"
%all: f32[8, 32] = concat %old, %x along 1
%next: f32[8, 28] = slice %all[i0, i1 + 4]
%w: f32[40, 8, 3] = iota i0 - 2 * i1 + 3 * i2
%y: f32[40, 4] = contract over [8, 3] %all[r0, i1 + 14 * r1], %w[i0, r0, r1]
output %y "y"
output %next "history_out"
)";

constexpr const char* kCaller = R"(#include <stdalign.h>
#include <stdio.h>
#include "m.h"
int main(void) {
  alignas(M_ARENA_ALIGNMENT) static unsigned char arena[M_ARENA_BYTES + 1];
  alignas(M_ARENA_ALIGNMENT) static m_state state;
  static float x[M_IN_X_ELEMENTS], y[M_OUT_Y_ELEMENTS];
  m_reset(&state);
  for (int step = 0; step < 11; ++step) {
    for (int k = 0; k < M_IN_X_ELEMENTS; ++k) x[k] = (float)((k * 7 + step) % 13);
    if (m_run(arena, &state, x, y) != M_OK) return 1;
  }
  printf("%s\n", m_path());
  for (int k = 0; k < M_OUT_Y_ELEMENTS; ++k) printf("%g ", y[k]);
  for (size_t k = 0; k < sizeof state; ++k) printf("%02x", ((unsigned char*)&state)[k]);
}
)";

// Every target stores a bias alike, and a matrix in blocks of its own.
constexpr const char* kLayer = R"(ingot-ir 1
size $n in 1..40 "n"
input %x: f32[$n, 96] "x"
%count: f32[96, 128] = iota i0 - i1
%w: f32[96, 128] = tanh %count
%places: f32[128] = iota i0
%bias: f32[128] = sin %places
%p: f32[$n, 128] = contract over [96] %x[i0, r0], %w[r0, i1]
%y: f32[$n, 128] = add %p, %bias
output %y "y"
)";

class TargetLists : public CommandLine {
 protected:
  void SetUp() override {
#if !defined(__x86_64__)
    GTEST_SKIP() << "only x86-64 has paths to choose from";
#endif
  }

  std::string inputs() const {
    Tensor x(DType::F32, {37, 96});
    std::ranges::generate(x.mutable_elements<float>(), [k = 0]() mutable { return static_cast<float>(k++ % 17) / 8; });
    return npz("in.npz", {{"x", x}});
  }

  const std::string filter = file("filter.ir", kFilter), layer = file("layer.ir", kLayer);
};

TEST_F(TargetLists, EachProcessorTakesItsPathToTheSameAnswersAndState) {
  ASSERT_THAT(ingot({"compile", filter, "--state", "history_in=history_out", "--target", "avx2,avx512", "--name", "m",
                     "-o", out}),
              succeeds());
  EXPECT_THAT(ingot({"audit", out}), succeeds());
  const std::string object = folder / "m.o", program = folder / "main";
  for (const char* compiler : {"g++", "clang++-19"}) {
    ASSERT_THAT(run_process({compiler, "-std=c++17", "-O2", "-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion",
                             "-Werror", "-Dmin(a,b)=a", "-Dmax(a,b)=a", "-c", out + "/m.cpp", "-o", object}),
                succeeds());
    const std::string symbols = run_process({"nm", object}).output;
    EXPECT_FALSE(std::regex_search(
        symbols, std::regex(R"( [bBdDCuVWi] | U (?!m_weight|mem|__cpu_|_GLOBAL_OFFSET|__stack_chk)|_GLOBAL__sub_I)")))
        << symbols;
    ASSERT_THAT(run_process({"gcc", "-I", out, file("main.c", kCaller), object, out + "/m_weights.cpp", "-o", program}),
                succeeds());
    const std::string here = run_process({program}).output, answers = here.substr(here.find('\n'));
    if (runs_here(target_named("avx512"))) EXPECT_EQ(here, "avx512" + answers);
    EXPECT_EQ(run_process({"qemu-x86_64", "-cpu", "Haswell", program}).output, "avx2" + answers);
    EXPECT_EQ(run_process({"qemu-x86_64", "-cpu", "Nehalem", program}).output, "fallback" + answers);
  }
}

TEST_F(TargetLists, WorkWithRunTimeSizesThreadsGradientsAndExternalWeights) {
  const std::string x = inputs(), expected = folder / "expected.npz";
  ASSERT_THAT(ingot({"run", layer, "--inputs", x, "--outputs", expected, "--grad", "x", "--target", "portable"}),
              succeeds());
  const Words verify = {"verify", layer,      "--inputs",        x,           "--expected", expected,    "--grad",
                        "x",      "--target", "avx512,portable", "--threads", "2",          "--weights", "external"};
  EXPECT_THAT(ingot(verify), succeeds());
  EXPECT_THAT(ingot(verify, {"CXXFLAGS=-DINGOT_SKIP_AVX512"}), Ends(0, "takes the portable path"));
}

TEST_F(TargetLists, ProfileThePathThatIsLeftIn) {
  const llvm::json::Object report =
      json_from({"bench", layer, "--target", "avx512,avx2", "--profile", "--json", "--seconds", "0.01", "--cxxflags",
                 "-O0 -DINGOT_SKIP_AVX512=1 -D INGOT_SKIP_AVX2"});
  ASSERT_EQ(report.getArray("kernels")->size(), 1);
  EXPECT_EQ(report.getArray("kernels")->front().getAsObject()->getNumber("calls"), 1);
}

TEST_F(TargetLists, ShareEqualWeightsAndTakeTheLargestArena) {
  const llvm::json::Object report = json_from({"inspect", layer, "--json", "--target", "avx512-vnni,avx512,avx2"});
  constexpr int64_t kMatrix = 96 * 128 * 4, kBias = 128 * 4;
  EXPECT_EQ(report.getInteger("weight_bytes"), 2 * kMatrix + kBias);
  EXPECT_TRUE(report.getArray("compiler_flags")->empty());
  ASSERT_EQ(report.getArray("paths")->size(), 3);
  for (const llvm::json::Value& path : *report.getArray("paths")) {
    EXPECT_EQ(path.getAsObject()->getInteger("weight_bytes"), kMatrix + kBias);
    EXPECT_LE(path.getAsObject()->getInteger("arena_bytes"), report.getInteger("arena_bytes"));
  }
}

TEST_F(TargetLists, TryATargetBeforeThoseThatItIncludes) {
  const llvm::json::Object report = json_from({"inspect", layer, "--json", "--target", "avx512-vnni,avx512-bf16"});
  EXPECT_EQ(report.getArray("paths")->front().getAsObject()->getString("target"), "avx512-bf16");
}

TEST_F(TargetLists, LeaveNoStalePaths) {
  ASSERT_THAT(ingot({"compile", layer, "--target", "avx512,avx2", "-o", out}), succeeds());
  EXPECT_TRUE(llvm::sys::fs::exists(out + "/layer_path_avx512.h"));
  ASSERT_THAT(ingot({"compile", layer, "--target", "avx2", "-o", out}), succeeds());
  EXPECT_FALSE(llvm::sys::fs::exists(out + "/layer_path_avx512.h"));
}

TEST_F(TargetLists, RefuseWhatCannotBeOneOutput) {
  const auto inspect = [&](const char* targets) { return ingot({"inspect", layer, "--target", targets}); };
  EXPECT_THAT(inspect("avx2,neon"), Ends(2, "compile for neon on its own"));
  EXPECT_THAT(inspect("cuda,portable"), Ends(2, "compile for cuda on its own"));
  EXPECT_THAT(inspect("native,avx2"), Ends(2, "in place of native"));
  EXPECT_THAT(inspect("avx2,avx2"), Ends(2, "avx2 is listed twice"));
  EXPECT_THAT(inspect("avx2,"), Ends(2, "unknown target ''"));
  EXPECT_THAT(ingot({"inspect", layer, "--target", "avx512,avx2", "--io-in-arena"}), Ends(1, "--io-in-arena cannot"));
}

}  // namespace
}  // namespace ingot
