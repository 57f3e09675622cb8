// What docs/cuda.md promises of errors, sizes and options.
#include "ir/launch.h"
#include "ir/text.h"
#include "passes/races.h"
#include "tests/driver/support.h"
#include "tests/emitted/against_evaluator.h"
#include "tests/stand_in/toolkit.h"

namespace ingot {
namespace {

using testing::HasSubstr;
using testing::Not;

// The gather and the symbol are in other launches than the state's writer.
constexpr const char* kChecked = R"(ingot-ir 1
  size $n in 1..4 "n"
  input %x: f32[$n, 20000] "x"
  input %k: i64[] "k"
  input %count: i64[] "count"
  input %old: f32[1] "old"
  symbol $count in 0..3 = %count
  %picked: f32[$n] = gather over [20000] %x[i0, g0], %k
  %spread: f32[$n, 20000] = view %picked[i0]
  %large: f32[$n, 20000] = cumulate add %spread along 0
  %sum: f32[1] = reduce max over [$n, 20000] %large[r0, r1]
  %next: f32[1] = add %old, %sum
  %y: f32[$count] = view %next[0]
  output %y "y"
  output %next "next"
  state "old" = "next")";

constexpr const char* kCaller = R"(
#include <assert.h>
#include <initializer_list>
#include "m.h"

template <class T> T* on_device(size_t bytes) {
  void* memory = nullptr;
  assert(cudaMalloc(&memory, bytes) == cudaSuccess && cudaMemsetAsync(memory, 0xFF, bytes, nullptr) == cudaSuccess);
  return static_cast<T*>(memory);
}
template <class T> void put(T* to, T value) { assert(cudaMemcpy(to, &value, sizeof value, cudaMemcpyHostToDevice) == 0); }
template <class T> T get(const T* from) {
  T value;
  assert(cudaMemcpy(&value, from, sizeof value, cudaMemcpyDeviceToHost) == 0);
  return value;
}

int main() {
  m_model model;
  void *weights = on_device<char>(M_WEIGHT_BYTES + 1), *arena = on_device<char>(M_ARENA_BYTES);
  auto* state = on_device<m_state>(M_STATE_BYTES);
  auto *x = on_device<float>(4 * M_IN_X_ELEMENTS), *y = on_device<float>(12);
  auto *k = on_device<int64_t>(8), *count = on_device<int64_t>(8), *shape = on_device<int64_t>(8);
  auto* status = on_device<int32_t>(4);
  assert(m_init(&model, weights, nullptr) == cudaSuccess && m_reset(&model, state, nullptr) == cudaSuccess);
  put(x + 7, 5.0f);
  const auto call = [&](int64_t index, int64_t length) {
    put(k, index);
    put(count, length);
    assert(m_run(&model, arena, state, 1, x, k, count, y, shape, status, nullptr) == cudaSuccess);
    return get(status);
  };
  assert(call(7, 2) == M_OK && get(shape) == 2 && get(y + 1) == 5);
  assert(call(20000, 2) == M_INDEX_OUT_OF_RANGE);
  assert(call(-1, 2) == M_INDEX_OUT_OF_RANGE);
  assert(call(7, 4) == M_SIZE_OUT_OF_RANGE);
  assert(m_run(&model, arena, state, 5, x, k, count, y, shape, status, nullptr) == cudaErrorInvalidValue);
  assert(m_run(&model, arena, state, 1, x + 1, k, count, y, shape, status, nullptr) == cudaErrorInvalidValue);
  assert(call(7, 3) == M_OK && get(shape) == 3 && get(y + 2) == 10);
  assert(m_run(&model, arena, state, 1, x, k, count, y, nullptr, nullptr, nullptr) == cudaSuccess && get(y) == 15);
  for (void* memory : {weights, arena, (void*)state, (void*)x, (void*)y, (void*)k, (void*)count, (void*)shape, (void*)status})
    cudaFree(memory);
})";

EmittedModel emit(const std::string& text) { return emit_model(parse_graph(text, "m"), "m", {target_named("cuda")}); }

TEST(Statuses, ComeFromTheDeviceAndLeaveTheStateAlone) {
  const TemporaryFolder folder;
  const EmittedModel model = emit(kChecked);
  ASSERT_GT(launches_of(model.program.steps).size(), 2U);
  replace_files(folder.path(), model.files);
  write_file(folder / "main.cu", kCaller);
  build_on_stand_in({folder / "main.cu", folder / "m.cu", folder / "m_weights.cpp"}, {}, folder / "main");
  const Outcome outcome = run_process({folder / "main"});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
}

TEST(Statuses, ABadIndexEndsALoopThatWouldGoOnForEver) {
  const Harness harness({emit(R"(ingot-ir 1
    input %go: bool[2] "go"
    input %k: i64[] "k"
    input %start: bool[] "start"
    %y: bool[] = loop $t to 2000000000 while (%start) { |%on: bool[]|
      %next: bool[] = gather over [2] %go[g0], %k  %both: bool[] = and %next, %on  yield (%both) }
    output %y "y")")},
                        {});
  Tensor go(DType::Bool, {2});
  go.mutable_elements<bool>()[0] = true;
  const auto run = [&](int k) { return harness.run(0, {go, Tensor::scalar(DType::I64, k), go.element(0)}); };
  EXPECT_EQ(run(1)[0].tensor.as_int(), 0);
  EXPECT_THAT([&] { run(2); }, testing::ThrowsMessage<Error>(HasSubstr("index")));
}

std::string file_of(const EmittedModel& model, const std::string& name) {
  return std::ranges::find(model.files, name, &SourceFile::name)->text;
}

TEST(Indices, AreWideOnlyWhereTheyMustBe) {
  const auto runtime = [](int64_t most) {
    return file_of(emit(cat("ingot-ir 1\nsize $n in 0..", most, R"( "n"
      input %x: i8[$n, 3] "x"  %y: i8[$n, 3] = neg %x  output %y "y")")),
                   "m_runtime.h");
  };
  EXPECT_THAT(runtime(1 << 20), Not(HasSubstr("#define INGOT_WIDE_INDICES")));
  EXPECT_THAT(runtime(int64_t{1} << 31), HasSubstr("#define INGOT_WIDE_INDICES"));
}

TEST(Races, AreCaughtByTheValidator) {
  const auto plan = [] {
    return run_pipeline(parse_graph(R"(ingot-ir 1
      input %x: f32[512] "x"  %a: f32[512] = exp %x  %b: f32[512] = view %a[511 - i0]  %y: f32[512] = neg %b
      output %y "y")",
                                    "m"),
                        {.target = target_named("cuda"), .optimize = false});
  };
  Program together = plan(), over = plan();
  together.steps[1].start = Step::Start::Together;
  EXPECT_THAT([&] { validate_races(together); }, testing::ThrowsMessage<Error>(HasSubstr("steps 0 and 1 race")));
  Kernel& flip = over.steps[1].kernel;
  over.buffers[flip.store().buffer].offset = over.buffers[flip.terms[0].buffer].offset;
  flip.in_place = true;
  EXPECT_THAT([&] { validate_races(over); }, testing::ThrowsMessage<Error>(HasSubstr("threads race")));
}

TEST(Options, ForFirmwareAreRefused) {
  const std::string model = INGOT_SOURCE_DIR "/samples/digits/model.onnx";
  const TemporaryFolder folder;
  for (const char* flag : {"--max-ram=1000", "--io-in-arena", "--self-test", "--profile", "--arena-section=.a"}) {
    const Outcome outcome =
        run_process({INGOT_PROGRAM, "compile", model, "-o", folder.path(), "--target", "cuda", flag});
    EXPECT_EQ(outcome.status, 2) << flag;
    EXPECT_THAT(outcome.errors, HasSubstr("cannot go with --target cuda"));
  }
}

}  // namespace
}  // namespace ingot
