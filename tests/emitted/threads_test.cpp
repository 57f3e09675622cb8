// Code that threads share must give the bits that one thread gives, without a race.
#include <gmock/gmock.h>

#include "ir/text.h"
#include "passes/passes.h"
#include "passes/share_work.h"
#include "tests/emitted/against_evaluator.h"
#include "tests/support/random_contractions.h"
#include "tests/support/random_layers.h"

namespace ingot {
namespace {

constexpr int kThreads = 3;

// Takes the pool's place. Each task has a new thread, so the sanitizer sees no order among them.
constexpr const char* kThreadForEachTask = R"(
#include <pthread.h>
#ifndef TEST_PARALLEL_FOR
#define TEST_PARALLEL_FOR
struct Started { void (*task)(void*, int); void* data; int index; pthread_t thread; };
static ingot_parallel test_parallel_for = {[](void*, void (*task)(void*, int), void* data, int count) {
  Started all[3];
  for (int k = count; k-- > 0;) {
    all[k] = {task, data, k, {}};
    pthread_create(&all[k].thread, nullptr, [](void* own) -> void* {
      const auto* started = static_cast<Started*>(own);
      started->task(started->data, started->index);
      return nullptr;
    }, &all[k]);
  }
  for (int k = 0; k < count; ++k) pthread_join(all[k].thread, nullptr);
}, nullptr};
#endif
)";

void replace_pool(EmittedModel& model, const char* pool) {
  const std::string name = model.name + "_pool";
  std::ranges::find(model.files, name + ".cpp", &SourceFile::name)->text =
      cat("#include \"", name, ".h\"\n", kThreadForEachTask, "ingot_parallel* ", name,
          "_create(int) { static_cast<void>(test_parallel_for); return ", pool, "; }\nvoid ", name,
          "_destroy(ingot_parallel*) {}\n");
}

/// Even the smallest kernels are shared.
EmittedModel share_all(Program program, const std::string& name, PipelineOptions options) {
  share_kernels(program, kThreads, 1e-6);
  plan_arena(program, options);
  validate_plan(program);
  options.target.threads = kThreads;
  EmittedModel model{name, std::move(program)};
  model.files = emit_cpp(model.program, {name, options.target});
  return model;
}

int count_shared(const Program& program) {
  return static_cast<int>(llvm::count_if(program.kernels(), [](const Kernel* kernel) { return !!kernel->sharing; }));
}

Words native_flags(const Words& more) {
  Words flags = strict_flags();
  llvm::append_range(flags, target_named("native").flags);
  llvm::append_range(flags, more);
  return flags;
}

const Words kWatched = {"-O1", "-fsanitize=thread", "-DINGOT_FIXED_SHARES"};

std::vector<Tensor> tensors_of(const std::vector<NamedTensor>& named) {
  std::vector<Tensor> tensors;
  for (const NamedTensor& each : named) tensors.push_back(each.tensor);
  return tensors;
}

void expect_shared_as_evaluated(const std::vector<Graph (*)(uint32_t)>& makers, uint32_t count, const Words& flags) {
  std::vector<EmittedModel> models;
  std::vector<std::pair<Graph, uint32_t>> graphs;
  int shared = 0;
  for (const auto make : makers) {
    for (const uint32_t seed : seeds(count)) {
      const Graph& graph = graphs.emplace_back(make(seed), seed).first;
      const PipelineOptions options = varied_options(graph, target_named("native"), seed + 1);
      models.push_back(share_all(run_pipeline(make(seed), options), cat("m", models.size()), options));
      replace_pool(models.back(), "&test_parallel_for");
      shared += count_shared(models.back().program);
    }
  }
  EXPECT_GE(shared, std::ssize(models));
  const Harness harness(models, native_flags(flags));
  for (const auto& [k, entry] : llvm::enumerate(graphs)) {
    const auto& [graph, seed] = entry;
    const std::vector<Tensor> inputs = random_inputs(graph, seed);
    EXPECT_EQ(differences(tensors_of(harness.run(k, inputs)), evaluate(graph, inputs)), "")
        << "seed " << seed << print_program(models[k].program);
  }
}

TEST(Threads, RandomGraphsDoNotRace) { expect_shared_as_evaluated({random_graph}, 20, kWatched); }

TEST(Threads, RandomLayersDoNotRace) {
  expect_shared_as_evaluated({random_product, random_convolution, random_layers}, 3, kWatched);
}

// Winograd's method at a run-time batch, a product, a roll, a sort, running sums and a gather that can fail.
constexpr const char* kLarge = R"(ingot-ir 1
size $n in 1..7 "n"
input %x: f32[$n, 32, 30, 30] "x"
input %q: f32[100, 700] "q"
input %at: i64[40000] "at"
%k: f32[32, 32, 3, 3] = iota 7 * i0 + 3 * i1 + 5 * i2 + i3
%w: f32[32, 32, 3, 3] = sin %k
%y: f32[$n, 32, 28, 28] = contract over [32, 3, 3] %x[i0, r0, i2 + r1, i3 + r2], %w[i1, r0, r1, r2]
%p: f32[100, 100] = contract over [700] %q[i0, r0], %q[i1, r0]
%rolled: f32[100, 700] = roll %q by [3, 5]
%order: i64[100, 4] = sort max %q
%sums: f32[100, 700] = cumulate add %q along 1
%g: f32[40000] = gather over [700] %q[0, g0], %at
output %y "y"
output %p "p"
output %rolled "rolled"
output %order "order"
output %sums "sums"
output %g "g"
)";

PipelineOptions with_threads(int threads) {
  PipelineOptions options{target_named("native")};
  options.target.threads = threads;
  return options;
}

Tensor noise(const Ints& shape) {
  Tensor tensor(DType::F32, shape);
  std::mt19937 random(1);
  for (float& element : tensor.mutable_elements<float>()) element = static_cast<float>(random() % 2001) / 997 - 1;
  return tensor;
}

TEST(Threads, GiveTheSameBitsHoweverManyThereAre) {
  std::vector<EmittedModel> models;
  for (const int threads : {1, kThreads, kThreads})
    models.push_back(emit_model(parse_graph(kLarge, "large"), cat("m", models.size()), with_threads(threads)));
  replace_pool(models[2], "nullptr");
  EXPECT_EQ(count_shared(models[0].program), 0);
  EXPECT_EQ(count_shared(models[1].program), std::ssize(models[1].program.kernels()));
  EXPECT_THAT(print_program(models[1].program), testing::HasSubstr("shared along $block"));
  const Harness harness(models, native_flags({"-fsanitize=thread"}));
  Ints positions(40000, 699);
  for (const int64_t batch : {1, 7}) {
    const std::vector<Tensor> inputs = {noise({batch, 32, 30, 30}), noise({100, 700}), Tensor::of_ints(positions)};
    const std::vector<Tensor> alone = tensors_of(harness.run(0, inputs));
    for (const size_t model : {1, 2}) EXPECT_TRUE(tensors_of(harness.run(model, inputs)) == alone) << batch;
  }
  positions.back() = 700;
  EXPECT_THAT([&] { harness.run(1, {noise({1, 32, 30, 30}), noise({100, 700}), Tensor::of_ints(positions)}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("out of range")));
}

TEST(Threads, CarryStateAndFlushSubnormalsAlike) {
  const auto decay = [] {
    return parse_graph(R"(ingot-ir 1
input %x: f32[64] "x"
input %s: f32[64] "s"
%sum: f32[64] = add %x, %s
%y: f32[64] = mul %sum, %x
output %y "y"
output %sum "t"
state "s" = "t"
)",
                       "decay");
  };
  EmittedModel model = share_all(run_pipeline(decay(), with_threads(1)), "decay", with_threads(1));
  ASSERT_GT(count_shared(model.program), 0);
  const Harness harness({model}, native_flags(kWatched));
  const auto all = [](float value) {
    Tensor tensor(DType::F32, {64});
    std::ranges::fill(tensor.mutable_elements<float>(), value);
    return tensor;
  };
  const auto outputs = harness.run_steps(0, {{all(1e-20F)}, {all(2)}, {all(3)}});
  EXPECT_TRUE(outputs[0][0].tensor == all(0));
  EXPECT_TRUE(outputs[2][0].tensor == all(15));
}

constexpr const char* kPool = R"(ingot-ir 1
input %x: f32[256, 256, 16] "x"
%e: f32[256, 256, 16] = exp %x
%p: f32[127, 127, 16] = reduce max over [3, 3] %e[2 * i0 + r0, 2 * i1 + r1, i2]
%y: f32[127, 16] = reduce add over [127] %p[i0, r0, i1]
output %y "y"
)";

Program pool_program(int threads) {
  PipelineOptions options = with_threads(threads);
  options.disabled = {"separate-pools", "fuse-kernels", "choose-layout", "cache-bands"};
  return run_pipeline(parse_graph(kPool, "pool"), options);
}

TEST(Threads, DoNotOverwriteWhatOthersHaveYetToRead) {
  Program alone = pool_program(1);
  ASSERT_TRUE(alone.kernels()[1]->in_place);
  const Program shared = pool_program(2);
  EXPECT_FALSE(shared.kernels()[1]->in_place);
  EXPECT_EQ(count_shared(shared), 3);

  share_kernels(alone, 2, 1);
  EXPECT_EQ(alone.kernels()[1]->sharing, nullptr);
  validate_plan(alone);
  alone.steps[1].kernel.sharing = shared.kernels()[1]->sharing;
  EXPECT_THAT([&] { validate_plan(alone); }, testing::ThrowsMessage<Error>(testing::HasSubstr("threads race")));
}

TEST(Threads, BlocksNeedAScratchEach) {
  Program program = run_pipeline(parse_graph(kLarge, "large"), with_threads(2));
  const auto kernels = program.kernels();
  const Kernel* staged = *llvm::find_if(kernels, [](const Kernel* kernel) { return !kernel->stages.empty(); });
  IndexExpr& floats = program.buffers[staged->scratch()].type.shape[0];
  floats = floats - 1;
  EXPECT_THAT([&] { validate_plan(program); }, testing::ThrowsMessage<Error>(testing::HasSubstr("for the scratch")));
}

TEST(Threads, LeaveSmallKernelsToTheCaller) {
  const auto shared_at = [](int64_t size) {
    const std::string type = cat("f32[", size, "]");
    const std::string text = cat("ingot-ir 1\ninput %x: ", type, " \"x\"\n%y: ", type, " = tanh %x\noutput %y \"y\"\n");
    return count_shared(run_pipeline(parse_graph(text, "map"), with_threads(4)));
  };
  EXPECT_EQ(shared_at(256), 0);
  EXPECT_EQ(shared_at(1 << 16), 1);
}

}  // namespace
}  // namespace ingot
