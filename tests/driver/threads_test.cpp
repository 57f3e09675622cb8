// --threads on the command line, and beside the other options.
#include <llvm/Support/FileSystem.h>

#include "tests/driver/command_line.h"

namespace ingot {
namespace {

using testing::HasSubstr;

constexpr const char* kWide = R"(ingot-ir 1
input %x: f32[96, 512] "x"
%k: f32[512, 64] = iota i0 + 3 * i1
%w: f32[512, 64] = sin %k
%p: f32[96, 64] = contract over [512] %x[i0, r0], %w[r0, i1]
%y: f32[96, 64] = tanh %p
output %y "y"
)";

// Prints whether a pool of any size, and a parallel-for that goes backwards, give the bytes that no threads give.
constexpr const char* kMain = R"(
#include <stdio.h>
#include <string.h>
#include "m_pool.h"
#include "m_self_test.h"
static int tasks, kernels;
void m_kernel_begin(int kernel) { kernels += kernel + 1; }
void m_kernel_end(int kernel) { (void)kernel; }
static void backwards(void* context, void (*task)(void*, int), void* data, int count) {
  *(int*)context += count;
  while (count-- > 0) task(data, count);
}
int main(void) {
  _Alignas(M_ARENA_ALIGNMENT) static unsigned char memory[M_SELF_TEST_BYTES];
  static float x[M_IN_X_ELEMENTS], alone[M_OUT_Y_ELEMENTS], y[M_OUT_Y_ELEMENTS];
  for (int k = 0; k < M_IN_X_ELEMENTS; ++k) x[k] = (float)(k % 97) / 301;
  const ingot_parallel own = {backwards, &tasks};
  int wrong = m_run(memory, x, alone, NULL) || m_run(memory, x, y, &own) || memcmp(y, alone, sizeof y);
  for (int threads = 0; threads < 6; ++threads) {
    ingot_parallel* pool = m_pool_create(threads);
    memset(y, 0, sizeof y);
    wrong = wrong || m_run(memory, x, y, pool) || memcmp(y, alone, sizeof y);
    m_pool_destroy(pool);
  }
  m_pool_destroy(NULL);
  wrong = wrong || m_self_test(memory);
  return printf("wrong %d, tasks %d of %d, kernels %d", wrong, tasks, M_THREADS, kernels) < 0;
})";

class WithThreads : public CommandLine {
 protected:
  const std::string model = file("wide.ir", kWide);
};

TEST_F(WithThreads, AProgramInCUsesThePoolOrItsOwnParallelFor) {
  ASSERT_THAT(ingot({"compile", model, "-o", out, "--name", "m", "--threads", "4", "--target", "portable", "--profile",
                     "--self-test"}),
              succeeds());
  EXPECT_THAT(read_file(out + "/m.h"), HasSubstr("--threads 4"));
  Words build = {"gcc",
                 "-O1",
                 "-Wall",
                 "-Wextra",
                 "-Wconversion",
                 "-Werror",
                 "-fsanitize=thread",
                 "-I",
                 out,
                 file("main.c", kMain)};
  for (const char* source : {"m", "m_weights", "m_pool", "m_self_test"}) build.push_back(cat(out, "/", source, ".cpp"));
  build.insert(build.end(), {"-lstdc++", "-lm", "-pthread", "-o", folder / "main"});
  ASSERT_THAT(run_process(build), succeeds());
  EXPECT_THAT(run_process({folder / "main"}), Ends(0, "wrong 0, tasks 4 of 4, kernels 9"));
  EXPECT_THAT(ingot({"audit", out}), Ends(0, "m_pool.cpp is outside the rules"));
}

TEST_F(WithThreads, OneThreadIsTheDefaultAndHasNoPool) {
  ASSERT_THAT(ingot({"compile", model, "-o", out, "--threads", "2"}), Ends(0, "wide_pool.cpp"));
  ASSERT_THAT(ingot({"compile", model, "-o", out, "--threads", "1"}), succeeds());
  EXPECT_FALSE(llvm::sys::fs::exists(out + "/wide_pool.cpp"));
  ASSERT_THAT(ingot({"compile", model, "-o", folder / "plain"}), succeeds());
  for (const char* name : {"/wide.h", "/wide.cpp"})
    EXPECT_EQ(read_file(out + name), read_file(folder / "plain" + name));
}

TEST_F(WithThreads, GradientsHaveTheSameBits) {
  Tensor x(DType::F32, {96, 512});
  for (const auto& [k, element] : llvm::enumerate(x.mutable_elements<float>()))
    element = static_cast<float>(k % 89) / 997;
  const std::string inputs = npz("in.npz", {{"x", x}});
  for (const char* threads : {"1", "3"}) {
    ASSERT_THAT(ingot({"run", model, "--grad", "x", "--threads", threads, "--inputs", inputs, "--outputs",
                       folder / cat(threads, ".npz")}),
                succeeds());
  }
  const std::vector<NamedTensor> alone = read_npz(folder / "1.npz"), shared = read_npz(folder / "3.npz");
  ASSERT_EQ(alone.size(), 2);
  EXPECT_TRUE(std::ranges::equal(alone, shared, {}, &NamedTensor::tensor, &NamedTensor::tensor));
}

TEST_F(WithThreads, BadCountsAndTargetsAreRefused) {
  for (const char* count : {"0", "257"})
    EXPECT_THAT(ingot({"inspect", model, "--threads", count}), Ends(2, "is not from 1 to 256"));
  for (const char* count : {"-1", "two", "1.5", ""})
    EXPECT_THAT(ingot({"inspect", model, "--threads", count}), Ends(2, "--threads"));
  for (const char* target : {"cuda", "cortex-m4"})
    EXPECT_THAT(ingot({"inspect", model, "--threads", "2", "--target", target}), Ends(2, "cannot go with --target"));
}

}  // namespace
}  // namespace ingot
