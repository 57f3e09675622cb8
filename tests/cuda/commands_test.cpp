// The command line for CUDA: on the stand-in, without a GPU, and with the toolkit where that is installed.

#include "driver/nvrtc.h"
#include "tests/driver/command_line.h"
#include "tests/stand_in/toolkit.h"

namespace ingot {
namespace {

using testing::ContainsRegex;

std::string policy_file(llvm::StringRef name) { return path_in(INGOT_SOURCE_DIR "/samples/policy", name); }

class CudaCommands : public CommandLine {
 protected:
  static Outcome stand_in(Words arguments) {
    arguments.insert(arguments.begin(), INGOT_SIM_PROGRAM);
    return run_process(arguments);
  }

  Outcome compile_policy(const Words& more = {}, const Words& settings = {}) const {
    Words arguments = {"compile",       policy_file("model.onnx"), "-o", out, "--name=policy",
                       "--target=cuda", "--dim=carts=32"};
    llvm::append_range(arguments, more);
    return ingot(arguments, settings);
  }

  Words policy_sources() const { return {policy_file("main.cu"), out + "/policy.cu", out + "/policy_weights.cpp"}; }

  /// The setting under which Ingot finds a driver whose cuInit gives this, and whose GPU is an sm_86.
  std::string driver_that_gives(int error) const {
    const std::string source = cat("extern \"C\" { int cuInit() { return ", error, R"(; }
      int cuGetErrorString(int, const char** text) { *text = "made up"; return 0; }
      int cuDeviceGet() { return 0; }
      int cuDeviceGetAttribute(int* value, int which) { *value = which == 75 ? 8 : 6; return 0; } })");
    build_with(compiler_command(host_compiler(),
                                {"-shared", "-fPIC", file("driver.cpp", source), "-o", folder / "libcuda.so.1"}));
    return "LD_LIBRARY_PATH=" + folder.path();
  }

  const Words verify = {"verify", data_file("test_add"), "--target=cuda"};
};

class CudaToolkitCommands : public CudaCommands {
  void SetUp() override {
    if (!is_on_path("nvcc")) GTEST_SKIP() << "the CUDA toolkit is not installed";
  }
};

TEST_F(CudaCommands, TheStandInTakesCudaAsItsTarget) {
  EXPECT_THAT(stand_in({"verify", data_file("test_add"), data_file("test_add/test_data_set_0")}), Ends(0, "ok"));
  EXPECT_THAT(stand_in({"compile", policy_file("model.onnx"), "--dim=carts=1", "-o", out}), Ends(0, "model.cu"));
  EXPECT_THAT(stand_in({"compile", policy_file("model.onnx"), "--dim=carts=1", "-o", out, "--target", "portable"}),
              Ends(0, "model.cpp"));
}

TEST_F(CudaCommands, TheStandInGivesNoTimes) {
  EXPECT_THAT(stand_in({"bench", policy_file("model.onnx"), "--dim=carts=1"}), Ends(1, "the stand-in gives no times"));
}

TEST_F(CudaCommands, SaysWhatIsMissing) {
  // A machine with a driver is left with no GPU.
  const Words bench = {"bench", policy_file("model.onnx"), "--dim=carts=1", "--target=cuda"};
  for (const Words& command : {verify, bench})
    EXPECT_THAT(ingot(command, {"CUDA_VISIBLE_DEVICES="}), Ends(1, "running CUDA needs an NVIDIA GPU"));
  EXPECT_THAT(ingot(verify, {driver_that_gives(100)}), Ends(1, "the driver finds no GPU"));
  EXPECT_THAT(ingot(verify, {driver_that_gives(803)}), Ends(1, "the NVIDIA driver does not work: error 803, made up"));
  EXPECT_THAT(ingot(verify, {driver_that_gives(0), "CUDACXX=absent"}),
              Ends(1, "cannot find the CUDA compiler 'absent'"));
  EXPECT_THAT(compile_policy({"--check"}, {"CUDA_HOME=" + folder.path()}), Ends(1, "--check needs NVRTC"));
}

TEST_F(CudaCommands, RefusesWrongChecks) {
  EXPECT_THAT(ingot({"compile", policy_file("model.onnx"), "--dim=carts=1", "-o", out, "--check"}),
              Ends(2, "needs --target cuda"));
  EXPECT_THAT(compile_policy({"--arch=sm_90"}), Ends(2, "--arch requires --check"));
  EXPECT_THAT(compile_policy({"--check", "--arch=compute_90"}), Ends(2, "is not an architecture such as sm_90"));
}

TEST_F(CudaCommands, TakesThePrecisionsOfTensorCores) {
  Words command = {"compile", policy_file("model.onnx"), "--dim=carts=32", "-o", out, "--precision=tf32"};
  EXPECT_THAT(ingot(command), Ends(2, "takes only f32, bf16, int24 or int8"));
  command.emplace_back("--target=cuda");
  ASSERT_THAT(ingot(command), succeeds());
  EXPECT_THAT(read_file(out + "/model.h"), testing::HasSubstr("--target cuda --precision tf32"));
  EXPECT_THAT(compile_policy({"--precision=f8"}), Ends(2, "the precisions are f32, tf32, f16, bf16"));
}

TEST_F(CudaCommands, ThePolicySampleBalancesItsPoles) {
  ASSERT_THAT(compile_policy(), succeeds());
  build_on_stand_in(policy_sources(), {"-I", out}, folder / "policy");
  EXPECT_THAT(run_process({folder / "policy"}), Ends(0, "32 of 32 poles are upright"));
  EXPECT_THAT(run_process({"env", "INGOT_SIM_FAIL_LAUNCH=1", folder / "policy"}), Ends(1, "LaunchOutOfResources"));
}

TEST_F(CudaToolkitCommands, BuildsThePolicySampleForEveryArchitecture) {
  ASSERT_THAT(compile_policy(), succeeds());
  Words command = {"nvcc", "-std=c++17", "--Werror=all-warnings", "-I", out, "-o", folder / "policy"};
  for (const int sm : {75, 80, 86, 89, 90}) command.push_back(cat("-gencode=arch=compute_", sm, ",code=sm_", sm));
  llvm::append_range(command, policy_sources());
  EXPECT_THAT(run_process(command), succeeds());
}

// The made-up driver satisfies Ingot, but not the CUDA runtime in the program that nvcc has built.
TEST_F(CudaToolkitCommands, BuildsTheHarnessAndReportsTheRuntimesError) {
  EXPECT_THAT(ingot(verify, {driver_that_gives(0)}), Ends(1, "starting CUDA gave cudaError"));
}

TEST_F(CudaToolkitCommands, ChecksWithNvrtc) {
  const Outcome checked = compile_policy({"--check"});
  ASSERT_THAT(checked, succeeds());
  EXPECT_THAT(checked.output, ContainsRegex("\nsm_75 +[1-9][0-9]+ +[0-9]+ +0 +0  launch0_.*\nsm_90 "));
  EXPECT_THAT(compile_policy({"--check", "--arch=sm_12"}), Ends(1, "NVRTC cannot compile"));
}

TEST_F(CudaToolkitCommands, TheLargestTilesDoNotSpillInAnyPrecision) {
  const std::string model = file("product.ir", R"(ingot-ir 1
input %a: f32[4096, 4096] "a"
%y: f32[4096, 4096] = contract over [4096] %a[i0, r0], %a[r0, i1]
output %y "y"
)");
  for (const char* precision : {"f32", "tf32", "f16", "bf16"}) {
    const Outcome checked = ingot({"compile", model, "-o", out, "--target=cuda", "--precision", precision, "--check"});
    ASSERT_THAT(checked, succeeds());
    EXPECT_THAT(checked.output,
                ContainsRegex("\nsm_75 +[0-9]+ +[0-9]+ +0 +0  launch0_.*\nsm_90 +[0-9]+ +[0-9]+ +0 +0 "));
  }
}

TEST_F(CudaToolkitCommands, CountsSharedMemoryAndSpills) {
  const std::string source = file("greedy.cuh", R"(namespace space {
    __global__ void __launch_bounds__(1024, 2) greedy(volatile float* x) {
      __shared__ volatile float shared[300];
      float held[64];
      for (int k = 0; k < 64; ++k) held[k] = x[k];
      shared[threadIdx.x] = 1;
      for (int k = 0; k < 64; ++k) x[k] = held[63 - k] + shared[k];
    } })");
  EXPECT_THAT(check_with_nvrtc(source, {"sm_80"}),
              ContainsRegex("sm_80 +32 +1200 +[1-9][0-9]* +[1-9][0-9]*  greedy\n"));
}

}  // namespace
}  // namespace ingot
