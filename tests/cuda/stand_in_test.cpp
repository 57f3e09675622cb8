// The stand-in and the GPU harness, around hand-written kernels that go wrong in ways that emitted ones must not.

#include <string_view>

#include "driver/harness.h"
#include "tests/driver/support.h"

namespace ingot {
namespace {

using testing::Each;
using testing::ElementsAreArray;

constexpr int kLength = 256;

/// From `x` to `y`, both f32[kLength]. `kernel` also has its thread's number `t`, and `host` may change `config`.
struct Sample {
  std::string_view name, kernel, host;
};

constexpr Sample kSamples[] = {
    {"reverses", "__shared__ float s[256]; s[t] = x[t]; __syncthreads(); y[t] = s[255 - t];"},
    {"dynamic", "auto* s = (float*)ingot_shared; s[t] = x[t]; __syncthreads(); y[t] = s[255 - t];",
     "config.dynamicSmemBytes = 1024;"},
    {"shuffles",
     "float v = x[t]; for (int m = 1; m < 32; m *= 2) v += __shfl_xor_sync(~0U, v, m);"
     "y[t] = v + __shfl_up_sync(~0U, x[t], 1) + __syncthreads_count(t < 7) + __ballot_sync(~0U, t % 32 == 2);"},
    {"multiplies", R"(using namespace nvcuda::wmma;
       __shared__ __half a[256];
       a[t] = __float2half_rn(x[t]);
       __syncthreads();
       if (t >= 32) return;
       fragment<matrix_a, 16, 16, 16, __half, row_major> left;
       fragment<matrix_b, 16, 16, 16, __half, col_major> right;
       fragment<accumulator, 16, 16, 16, float> sums;
       fill_fragment(sums, 1);
       load_matrix_sync(left, a, 16);
       load_matrix_sync(right, a, 16);
       mma_sync(sums, left, right, sums);
       store_matrix_sync(y, sums, 16, mem_row_major);)"},
    {"cooperates", "const int i = blockIdx.x * 128 + t; arena[i] = x[i]; this_grid().sync(); y[i] = arena[255 - i];",
     "config.gridDim = 2; config.blockDim = 128; attribute = {cudaLaunchAttributeCooperative, {{1}}};"},
    {"lacks_barrier", "__shared__ float s[256]; s[t] = x[t]; y[t] = s[255 - t];"},
    {"lacks_second_barrier",
     "__shared__ float s[256]; s[t] = x[t]; __syncthreads(); y[t] = s[255 - t]; s[t] = 0; __syncthreads(); y[t] += "
     "s[0];"},
    {"lacks_warp_barrier", "__shared__ float s[256]; s[t] = 0; __syncthreads(); s[t] = x[t]; y[t] = s[t ^ 1];"},
    {"blocks_race", "y[t] = blockIdx.x;", "config.gridDim = 5;"},
    {"keeps_shared", "__shared__ float s[256]; y[t] = s[t]; __syncthreads(); s[t] = 1;"},
    {"overruns", "y[t + 1] = x[t];"},
    {"overruns_shared", "__shared__ float s[256]; s[t + 1] = x[t]; __syncthreads(); y[t] = s[t];"},
    {"overruns_dynamic", "((float*)ingot_shared)[t] = x[t];", "config.dynamicSmemBytes = 1020;"},
    {"misaligned", "if (t == 0) *(float4*)y = *(const float4*)(x + 1);"},
    {"misaligned_matrix",
     "using namespace nvcuda::wmma; fragment<accumulator, 16, 16, 16, float> sums;"
     "load_matrix_sync(sums, x + 4, 16, mem_row_major);"},
    {"returns_early", "if (t > 100) return; __syncthreads();"},
    {"two_barriers", "if (t < 32) { __syncthreads(); }\n else { __syncthreads(); }"},
    {"half_shuffles", "if (t % 32 < 16) y[t] = __shfl_sync(~0U, x[t], 0);"},
    {"not_cooperative", "this_grid().sync();"},
    {"starts_early", "y[t] = x[t];", "attribute = {cudaLaunchAttributeProgrammaticStreamSerialization, {{1}}};"},
    {"empty_grid", "", "config.gridDim = 0;"},
    {"tall_grid", "", "config.gridDim = {1, 65536};"},
    {"large_block", "", "config.blockDim = {64, 32};"},
    {"large_cooperative", "", "config.gridDim = 4; attribute = {cudaLaunchAttributeCooperative, {{1}}};"},
    {"large_dynamic", "", "config.dynamicSmemBytes = 49153;"},
    {"large_shared", "__shared__ float s[12289]; s[t] = x[t]; __syncthreads(); y[t] = s[0];"},
    {"host_reads", "", "if (x[0] > 0) return cudaSuccess;"},
    {"host_pointer", "", "static float own[256]; y = own;"},
    {"waits", "", "cudaStreamSynchronize(stream);"},
    {"allocates", "", "cudaMalloc(&arena, 4);"},
    {"other_stream", "", "config.stream = nullptr;"},
    {"bad_index", "", "return cudaMemsetAsync(status, 1, 1, stream);"}};

EmittedModel model_of(const Sample& sample) {
  Program program;
  const Type type{DType::F32, {kLength}};
  program.inputs = {program.add_buffer({.storage = Storage::Input, .type = type, .name = "x"})};
  program.outputs = {program.add_buffer({.storage = Storage::Output, .type = type, .name = "y"})};
  const std::string name(sample.name), upper = llvm::StringRef(name).upper();
  const std::string signature = cat("cudaError_t ", name, "_run(const ", name,
                                    "_model*, void* arena, float* x, float* y, int32_t* status, cudaStream_t stream)");
  const std::string header =
      cat("enum { ", upper, "_ARENA_BYTES = 1024, ", upper, "_ARENA_ALIGNMENT = 256, ", upper,
          "_WEIGHT_BYTES = 0 };\nstruct ", name, "_model {};\ninline cudaError_t ", name, "_init(", name,
          "_model*, void*, cudaStream_t) { return cudaSuccess; }\n", signature, ";\n");
  const std::string source =
      cat("#include <cooperative_groups.h>\n#include <mma.h>\n#include \"", name, R"(.h"
using namespace cooperative_groups;
extern __shared__ unsigned char ingot_shared[];
__global__ void )",
          name, "(float* arena, const float* x, float* y) { const int t = threadIdx.x; ", sample.kernel, " }\n",
          signature, R"( {
  cudaLaunchAttribute attribute = {};
  cudaLaunchConfig_t config = {1, 256, 0, stream, &attribute, 1};
  cudaMemsetAsync(status, 0, sizeof *status, stream);
)",
          sample.host, "\n  return cudaLaunchKernelEx(&config, ", name, ", (float*)arena, x, y);\n}\n");
  return {name, program, {{name + ".h", header}, {name + ".cu", source}}};
}

const Harness& harness() {
  static const Harness built = [] {
    std::vector<EmittedModel> models;
    std::ranges::transform(kSamples, std::back_inserter(models), model_of);
    return Harness(models, {});
  }();
  return built;
}

template <class Function>
std::vector<float> tabulate(Function element) {
  std::vector<float> values;
  for (int i = 0; i < kLength; ++i) values.push_back(static_cast<float>(element(i)));
  return values;
}

size_t number_of(const std::string& name) { return std::ranges::find(kSamples, name, &Sample::name) - kSamples; }

Steps counting() { return {{floats(tabulate(std::identity()))}}; }

std::vector<float> run(const std::string& name) {
  const Tensor y = harness().run(number_of(name), counting()[0])[0].tensor;
  return tabulate([&](int i) { return y.as_double(i); });
}

void expect_caught(const std::string& name, const std::string& complaint) {
  EXPECT_THAT([&] { run(name); }, refuses(complaint)) << name;
}

TEST(StandIn, SharesMemoryAcrossBarriers) {
  for (const char* name : {"reverses", "dynamic", "cooperates"})
    EXPECT_THAT(run(name), ElementsAreArray(tabulate([](int i) { return 255 - i; }))) << name;
}

TEST(StandIn, ShufflesAndVotes) {
  const auto answer = [](int i) { return (i / 32 * 1024 + 496) + (i % 32 == 0 ? i : i - 1) + 7 + 4; };
  EXPECT_THAT(run("shuffles"), ElementsAreArray(tabulate(answer)));
}

TEST(StandIn, MultipliesFragments) {
  const auto answer = [](int i) {
    int sum = 1;
    for (int k = 0; k < 16; ++k) sum += (i / 16 * 16 + k) * (i % 16 * 16 + k);
    return sum;
  };
  EXPECT_THAT(run("multiplies"), ElementsAreArray(tabulate(answer)));
}

TEST(StandIn, CatchesAMissingBarrier) {
  for (const char* name : {"lacks_barrier", "lacks_second_barrier", "lacks_warp_barrier", "blocks_race"})
    expect_caught(name, "the results differ between forward and reverse order");
}

TEST(StandIn, CatchesAReadOfUnwrittenSharedMemory) { expect_caught("keeps_shared", "read what nothing wrote"); }

TEST(StandIn, CatchesAWriteOutOfBounds) {
  for (const char* name : {"overruns", "overruns_shared", "overruns_dynamic"}) {
    expect_caught(name, cat("in ", name, ", block (0, 0, 0), thread (255, 0, 0)"));
    expect_caught(name, "WRITE of size 4");
  }
}

TEST(StandIn, CatchesMisalignment) {
  expect_caught("misaligned", "requires 16 byte alignment");
  expect_caught("misaligned_matrix", "a misaligned matrix");
}

TEST(StandIn, CatchesDivergentBarriers) {
  expect_caught("returns_early", "but thread 101 has returned");
  expect_caught("two_barriers", "but thread 32 waits at __syncthreads()");
  expect_caught("half_shuffles", "thread 0 waits for other lanes of its warp, but thread 16 has returned");
  expect_caught("not_cooperative", "needs a cooperative launch");
  expect_caught("starts_early", "never calls cudaGridDependencySynchronize");
}

TEST(StandIn, RefusesIllegalLaunches) {
  for (const char* name : {"empty_grid", "tall_grid", "large_block"})
    expect_caught(name, "run gave cudaErrorInvalidConfiguration");
  expect_caught("large_cooperative", "run gave cudaErrorCooperativeLaunchTooLarge");
  expect_caught("large_dynamic", "run gave cudaErrorInvalidValue");
  expect_caught("large_shared", "too much shared memory: 49156 static");
}

TEST(StandIn, KeepsHostAndDeviceMemoryApart) {
  expect_caught("host_reads", "the host touched device memory");
  expect_caught("host_pointer", "argument 2 of host_pointer is not device memory");
}

TEST(StandIn, CatchesWhatCannotBeCaptured) {
  for (const char* name : {"waits", "allocates"}) expect_caught(name, "cudaErrorStreamCaptureInvalidated");
  expect_caught("other_stream", "cudaErrorStreamCaptureImplicit");
}

TEST(StandIn, InjectsAFailedLaunch) {
  setenv("INGOT_SIM_FAIL_LAUNCH", "1", 1);
  expect_caught("reverses", "run gave cudaErrorLaunchOutOfResources");
  unsetenv("INGOT_SIM_FAIL_LAUNCH");
}

TEST(GpuHarness, ReadsTheStatusFromTheDevice) { expect_caught("bad_index", "an index is out of range"); }

// The stand-in's events are always a second apart.
TEST(GpuHarness, TimesBetweenEvents) {
  EXPECT_THAT(harness().time(number_of("reverses"), counting(), 0), testing::AllOf(testing::SizeIs(10), Each(1.0)));
}

}  // namespace
}  // namespace ingot
